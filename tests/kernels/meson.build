# What can be checked of the device code without running it.
test('kernels-abi', executable('kernels-abi', 'abi.c', dependencies: partix_dep), suite: 'kernels')

kernel_includes = ['-I' + meson.project_source_root() / 'include',
                   '-I' + meson.project_build_root() / 'include',
                   '-isystem', mpi.get_variable('includedir')]
compilers = find_program('compilers.sh')
clang = find_program('clang', required: false, disabler: true)
test('kernels-openmp-offload', compilers, args: ['clang', clang.full_path(), kernel_includes], suite: 'kernels')

if not have_cuda
  mpi_tests += {'name': 'kernels-registers', 'cuda_sources': []}
  subdir_done()
endif
users_nvcc = [nvcc.full_path(), '-O3', '-std=c++17', '-DMPICH_SKIP_MPICXX', '-DOMPI_SKIP_MPICXX', kernel_includes]
kernel_test = {'suite': 'kernels', 'timeout': 600}
test('kernels-nvcc', compilers, args: ['nvcc', users_nvcc], kwargs: kernel_test)
test('kernels-registers', find_program('registers.py'), args: [files('stencils.cu'), users_nvcc],
     kwargs: kernel_test)
test('kernels-orderings', find_program('orderings.py'), kwargs: kernel_test,
     args: [files('orderings.txt', 'calls.cu'), users_nvcc,
            '-I' + meson.project_source_root() / 'cuda'])
