# The manual shows only excerpts of these sources, all of which the build compiles.
porting_common = files('porting/main.c', 'porting/halo.c')
porting_kernels = files('porting/gpu.cu')
fragments = files('fragments.cu')
shown_sources = [porting_common, porting_kernels, fragments,
                 files('porting/grid.h', 'porting/halo.h', 'porting/isend.c', 'porting/threads.c',
                       'porting/column.c', '../../examples/first/first.cu', '../enqueue/example.c')]

check_docs = find_program('manual.py')
test('docs-code', check_docs, args: ['code', meson.project_source_root(), shown_sources],
     suite: 'docs')
foreach subject : ['links', 'tables', 'api', 'messages']
  test('docs-' + subject, check_docs, args: [subject, meson.project_source_root()], suite: 'docs')
endforeach
test('docs-checks', find_program('test_manual.py'), suite: 'docs',
     env: {'PYTHONDONTWRITEBYTECODE': '1'})

on_threads = {'dependencies': dependency('openmp'),
              'env': {'OMP_NUM_THREADS': '2', 'OMP_WAIT_POLICY': 'passive'}}
mpi_tests += on_threads + {'name': 'docs-isend', 'ranks': 3,
                           'sources': files('porting/main.c', 'porting/isend.c')}
mpi_tests += on_threads + {'name': 'docs-threads', 'ranks': [1, 2, 3], 'routes': ['auto', 'tcp'],
                           'sources': [porting_common, files('porting/threads.c')]}
mpi_tests += {'name': 'docs-column', 'ranks': [1, 3], 'sources': files('porting/column.c')}
mpi_tests += {'name': 'docs-gpu', 'sources': porting_common, 'cuda_sources': porting_kernels}

if have_cuda
  static_library('docs-fragments', cuda_object.process(fragments))

  porting_emulator = static_library('porting-kernels', as_cpp.process(porting_kernels),
                                   include_directories: ['porting', '..'], dependencies: dialect,
                                   override_options: dialect_options)
  mpi_tests += staging_test + {
    'name': 'docs-emulator', 'sources': porting_common, 'ranks': [1, 3], 'routes': ['auto', 'tcp'],
    'dependencies': [declare_dependency(link_with: porting_emulator), emulator],
  }
endif
