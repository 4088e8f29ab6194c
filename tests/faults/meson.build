loss = executable('faults-loss', 'loss.c', 'notes.c', 'survivor.c',
                  dependencies: test_support['mpix'])
ends = find_program('ends.sh')
mpi_tests += [
  {'name': 'faults-allocation', 'sources': files('allocation.c', 'alone.c', 'caller.c', 'scarcity.c'), 'dependencies': dl, 'apis': both_apis},
  {'name': 'faults-fallback', 'sources': files('fallback.c', 'alone.c', 'hardship.c'), 'dependencies': dl},
  {'name': 'faults-fork', 'sources': files('fork.c'), 'apis': both_apis},
  {'name': 'faults-leftovers', 'sources': files('leftovers.c'), 'apis': both_apis},
]
