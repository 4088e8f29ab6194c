# A CUDA driver and runtime on host threads, for the tests; see emulator.h.
add_languages('cpp', native: false)

# A GPU faults on a misaligned access.
dialect = declare_dependency(
  include_directories: [include_directories('.', 'dialect'), public_includes],
  compile_args: ['-DMPICH_SKIP_MPICXX', '-DOMPI_SKIP_MPICXX', '-Wno-unknown-pragmas',
                 '-fno-strict-aliasing', '-fsanitize=alignment',
                 '-fsanitize-undefined-trap-on-error'],
  dependencies: [cuda_headers, mpi.partial_dependency(compile_args: true, includes: true)])
dialect_options = ['cpp_std=c++17', 'optimization=2']

emulator_kernels = static_library('emulator-kernels', 'module.cpp', dependencies: dialect,
                                 include_directories: gpu_includes, pic: true,
                                 override_options: dialect_options)
emulator_calls = static_library('emulator-calls', 'context.c', 'copy.c', 'memory.c', 'runtime.c',
                               'stream.c', pic: true, dependencies: cuda_headers,
                               c_args: ['-finstrument-functions',
                                        '-DGPU_ARCH="@0@"'.format(','.join(get_option('gpu_arch')))])
emulator_library = shared_library('cuda', 'count.c', 'grid.c', soversion: '1',
                                 link_whole: emulator_calls, link_with: emulator_kernels,
                                 link_args: '-Wl,-Bsymbolic-functions',
                                 dependencies: [cuda_headers, threads])

# partix's dlopen finds the library that the program has loaded. With an old-style run path, that is
# never a real driver from LD_LIBRARY_PATH.
emulator = declare_dependency(link_with: emulator_library, dependencies: cuda_headers,
                             include_directories: '.',
                             link_args: '-Wl,--disable-new-dtags')

as_cpp = generator(find_program('sed'), output: '@BASENAME@.cu.cpp', capture: true,
                   arguments: ['-e', '1i #include "dialect.h"',
                               '-e', 's/<<</ % chevrons(/; s/>>>/)/',
                               '-e', '/__shared__/{s/__shared__ /SHARED(/; s/ [^ ]*;/,&/; s/;/);/}',
                               '@INPUT@'])
