comm_errors = executable('errors', 'errors.c', dependencies: test_support['mpix'])

mpi_tests += [
  {'name': 'comm-constructors', 'sources': files('constructors.c'), 'apis': both_apis,
   'ranks': [2, 3], 'timeout': 180},
  {'name': 'comm-threads', 'sources': files('threads.c'), 'apis': both_apis, 'timeout': 120},
  {'name': 'comm-errors', 'command': comm_errors},
  {'name': 'comm-startup', 'sources': files('startup.c'),
   'variants': {'wrapped': ['wrapped'], 'missed': ['missed']}},
]

test('comm-fatal', find_program('fatal.sh'), suite: 'comm', env: mpi_env,
     args: ['MPIX_Pready: ', mpi_launcher, '-n', '1', '--', comm_errors, '--fatal'])
