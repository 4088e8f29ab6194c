nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
have_cuda = nvcc.found()

if have_cuda
  assert(get_option('gpu_arch') != [], 'gpu_arch needs a compute capability, such as 90')

  # The nvcc on PATH is often a wrapper, so ask nvcc itself where the toolkit is. A toolkit that
  # is spread over the system's directories reports no TOP.
  nvcc_paths = {}
  foreach line : run_command(nvcc, '--dryrun', '-E', '-x', 'cu', '/dev/null',
                             check: true).stderr().split('\n')
    nvcc_paths += {line.split('=')[0].substring(3): line.split('=')[-1]}
  endforeach
  cuda_root = run_command('realpath', nvcc_paths.get('TOP', '/usr'), check: true).stdout().strip()
  bin2c = find_program(nvcc_paths['_HERE_'] / 'bin2c', 'bin2c')
  cuda_headers = declare_dependency(compile_args: ['-isystem', cuda_root / 'include'])

  nvcc_args = ['-O3', '-lineinfo', '-DMPICH_SKIP_MPICXX', '-DOMPI_SKIP_MPICXX',
               '-Xcompiler=-fPIC,-Wall,-Wextra',
               '-I' + meson.project_source_root() / 'include',
               '-I' + meson.project_build_root() / 'include',
               '-isystem', mpi.get_variable('includedir')]
  if get_option('werror')
    nvcc_args += ['-Werror=all-warnings', '-Xcompiler=-Werror']
  endif
  foreach arch : get_option('gpu_arch')
    nvcc_args += '-gencode=arch=compute_@0@,code=sm_@0@'.format(arch)
  endforeach
  nvcc_args += '-gencode=arch=compute_@0@,code=compute_@0@'.format(get_option('gpu_arch')[-1])

  # Programs list cuda_object.process('x.cu') among their sources and depend on cudart.
  cuda_object = generator(nvcc, output: '@BASENAME@.cu.o', depfile: '@BASENAME@.cu.d',
                          arguments: nvcc_args + ['@EXTRA_ARGS@', '-MD', '-MF', '@DEPFILE@', '-c',
                                                  '@INPUT@', '-o', '@OUTPUT@'])
  cudart = declare_dependency(
    dependencies: [cuda_headers, threads, dl, cc.find_library('rt'),
                   cc.find_library('cudart_static', static: true,
                                   dirs: [cuda_root / 'lib64', cuda_root / 'lib'])],
    link_args: '-lstdc++')
endif

gpu_includes = include_directories('.')
if have_cuda
  fatbin = custom_target('kernels.fatbin', input: 'kernels.cu', output: 'kernels.fatbin',
                         depfile: 'kernels.d',
                         command: [nvcc, nvcc_args, '-MD', '-MF', '@DEPFILE@', '-fatbin', '@INPUT@',
                                   '-o', '@OUTPUT@'])
  embedded = custom_target('kernels.c', input: fatbin, output: 'kernels.c', capture: true,
                           command: [bin2c, '--const', '--type', 'longlong', '--name',
                                     'partix_kernels', '@INPUT@'])
  built_for = configure_file(input: 'built_for.c.in', output: 'built_for.c',
                             configuration: {'ARCHITECTURES': ','.join(get_option('gpu_arch'))})
  gpu_sources = [files('context.c', 'driver.c', 'list.c', 'ordering.c', 'event_list.c'), embedded,
                 built_for]
  gpu_dependencies = [cuda_headers]
else
  gpu_sources = files('list.c', 'none.c')
  gpu_dependencies = []
endif
