witness = shared_module('witness', 'witness.c', include_directories: test_include,
                        dependencies: [partix_dep.partial_dependency(compile_args: true, includes: true), dl])
plain = executable('plain', 'plain.c', dependencies: mpi)
preload = 'LD_PRELOAD=@0@:@1@'.format(witness.full_path(), libpartix_mpi.full_path())

mpi_tests += [
  {'name': 'standard-mixed', 'sources': files('mixed.c'), 'apis': ['standard'],
   'routes': ['auto', 'tcp']},
  {'name': 'standard-arrived', 'sources': files('arrived.c'), 'apis': ['standard'],
   'routes': every_route},
  {'name': 'standard-memory', 'sources': files('memory.c'), 'apis': ['standard']},
  {'name': 'standard-memory', 'sources': files('memory.c'), 'apis': ['standard'],
   'variants': {'shared': []}, 'env': {'PARTIX_ALLOC_MEM': 'shared'}},
  {'name': 'standard-sessions', 'sources': files('sessions.c'), 'apis': ['standard'],
   'variants': {'alone': [], 'with-world': ['with-world']}},
  {'name': 'standard-preload', 'command': ['env', preload, plain], 'apis': ['standard'],
   'routes': ['auto', 'tcp'], 'depends': [witness, libpartix_mpi]},
  {'name': 'standard-mpipcl', 'sources': files('mpipcl.c'), 'routes': every_route},
  {'name': 'standard-mpipcl-older', 'sources': files('mpipcl.c'),
   'dependencies': declare_dependency(compile_args: '-DOLDER_NAMES')},
]

# A sanitizer must be in the program itself, and these are not built here.
if sanitized
  subdir_done()
endif

foreach arrays : ['numpy', 'cupy']
  test('standard-python.' + arrays, find_program('python.sh'), suite: 'standard', env: mpi_env,
       args: [files('../../examples/python/ring.py'), arrays, witness, libpartix_mpi, mpi_launcher],
       timeout: 120)
endforeach

# The compiler wrapper that belongs to the launcher: mpiexec.mpich has mpifort.mpich.
mpifort = mpiexec.full_path().replace('/mpiexec', '/mpifort')
foreach name, source : {'mpi': '../../examples/fortran/ring_mpi.f90',
                        'mpi_f08': '../../examples/fortran/ring_mpi_f08.f90',
                        'both': 'languages.f90'}
  test('standard-fortran.' + name, find_program('fortran.sh'), suite: 'standard', env: mpi_env,
       args: [mpifort, files(source), witness, libpartix_mpi, mpi_launcher], timeout: 120)
endforeach
