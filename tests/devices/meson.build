# ../staging runs the binding on several emulator devices. Here it runs on what the host has.
devices_query = executable('devices-query', 'query.c', dependencies: test_support['mpix'])
test('devices-query', find_program('query.sh'), suite: 'devices', env: mpi_env,
     args: [devices_query, shared_library('hollow-driver', 'hollow.c'),
            have_cuda ? cuda_root / 'lib64' / 'stubs' / 'libcuda.so' : 'no-cuda', mpi_launcher])

if have_cuda
  devices_bind = executable('devices-bind', 'bind.c', dependencies: [test_support['mpix'], cudart])
  mpi_tests += {'name': 'gpu-bind', 'command': devices_bind, 'ranks': 3}
else
  mpi_tests += {'name': 'devices-bind', 'cuda_sources': []}
endif
