# What each supported version of UCX prints is in saved/. To add one, run ucx-save with it:
#   LD_LIBRARY_PATH=ITS_LIB_DIRECTORY BUILD/tests/ucx/ucx-save tests/ucx/saved/VERSION
ucx_save = executable('ucx-save', 'save.c', dependencies: ucx)
ucx_text = executable('ucx-text', 'text.c', '../../src/transport/ucx_text.c',
                      include_directories: '../../src')
test('ucx-text', find_program('text.sh'), args: [ucx_text, ucx_save], suite: 'ucx')
