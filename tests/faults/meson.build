ends = find_program('ends.sh')
loss = executable('faults-loss', 'loss.c', 'notes.c', 'survivor.c',
                  dependencies: test_support['mpix'])
remains = executable('faults-remains', 'remains.c',
                     dependencies: [test_support['mpix'], dl])
fallback = executable('faults-fallback', 'fallback.c', 'hardship.c',
                      dependencies: [test_support['mpix'], dl])
each_route = ['staged', 'single-copy', 'mapped', 'network', 'tcp']
hydra = run_command(mpiexec, '--version', check: true).stdout().contains('HYDRA')

# ---- Lost peers ----

# Before a pair has a route, the route that it would like makes no difference.
unlinked = ['unmet-receive', 'unmet-send', 'unmatched-receive', 'unmatched-send']
linked = ['next-receive', 'next-send', 'next-prepare', 'half-receive', 'half-send', 'half-prequest',
          'stream-receive', 'stream-send']
few = ['next-send', 'half-receive', 'stream-receive']
loss_env = {'PARTIX_PEER_TIMEOUT': '4'}
loss_is_told = 'ends the job: rank 0 '

losses = []
foreach route : each_route
  stances = route in ['staged', 'tcp'] ? unlinked + linked : linked
  losses += [['kill', route, loss_is_told, [], ['--unseen', 'kill'], stances],
             ['finalize', route, '^finalized', [], ['finalize'], stances]]
endforeach
foreach route : ['auto', 'tcp']
  losses += [['kill-seen', route, 'rank 0 is lost', [], ['kill'], few],
             ['kill-parent', route, loss_is_told, [], ['--unseen', 'kill-parent'], few],
             ['exit', route, loss_is_told, [], ['--unseen', 'exit'], few]]
endforeach
# Some versions of Hydra end the job after a signal in spite of this flag.
foreach fate : hydra ? ['kill', 'exit'] : []
  losses += [[fate + '-no-cleanup', 'auto', 'rank 0 is lost', ['-disable-auto-cleanup'], [fate],
              few]]
endforeach

# Label, route, what a rank must print, the launcher's flags, fate, stances.
foreach run : losses
  # UCX's cma ends the job too, but by an abort, which these tests take for a crash.
  transports = run[0] == 'kill' and run[1] == 'network' ? {'PARTIX_UCX_TLS': '^sysv,cma'} : {}
  test('faults-loss.@0@.@1@'.format(run[1], run[0]), ends, suite: 'faults', timeout: 90,
       args: [run[2], mpi_launcher, run[3], '-n', (run[5].length() + 1).to_string(), '--', loss,
              run[4], run[5]],
       env: mpi_env + route_env[run[1]] + loss_env + transports)
endforeach

foreach route : ['auto', 'tcp']
  test('faults-remains.' + route, find_program('remains.sh'), suite: 'faults',
       args: [mpi_launcher, '-n', '2', remains], env: mpi_env + route_env[route])
endforeach

# ---- Withheld resources ----

hardships = {
  'single-copy': ['no-copies start', 'no-copies met 0', 'no-copies midway 1',
                  'no-copies midway', 'no-writev midway',
                  'no-writev start 1', 'descriptors midway'],
  'mapped': ['no-memfd start', 'descriptors met 0', 'file-size met'],
  'network': ['full-shm start 1', 'full-shm midway', 'descriptors midway'],
  'auto': ['no-memfd start 1', 'tiny-shm start', 'full-shm start', 'descriptors met',
           'address-space midway', 'file-size start'],
  'tcp': ['descriptors midway'],
}
foreach route, runs : hardships
  foreach run : runs
    mpi_tests += {'name': 'faults-fallback', 'command': fallback, 'routes': [route],
                  'variants': {run.replace(' ', '.'): run.split()}}
  endforeach
endforeach

# With no descriptor at all there is no way to the peer, and the user must be told.
foreach moment, told : {'start': 'partix did not start', 'unmet': 'cannot be reached'}
  test('faults-fallback.mpix.auto.descriptors.' + moment, ends, suite: 'faults', timeout: 90,
       args: [told, mpi_launcher, '-n', '2', '--', fallback, 'descriptors', moment],
       env: mpi_env + route_env['auto'] + loss_env)
endforeach

allocation = {'name': 'faults-allocation', 'dependencies': dl, 'timeout': 180,
              'sources': files('allocation.c', 'caller.c', 'scarcity.c',
                               '../properties/process.c')}
mpi_tests += [
  allocation + {'variants': {'collective': ['start_up', 'constructors']}},
  allocation + {'routes': ['mapped', 'tcp'],
                'variants': {'once': 'pair_with_datatype_and_prequest'}},
  allocation + {'routes': ['single-copy'], 'variants': {'once': 'plain_pair'}},
  allocation + {'routes': ['staged', 'network'], 'apis': ['standard'],
                'variants': {'lasting': ['--lasting', 'plain_pair']}},
]

# ---- Forks and leftovers ----

forks = {'name': 'faults-fork', 'sources': files('fork.c')}
leftovers = {'name': 'faults-leftovers', 'sources': files('leftovers.c')}
mpi_tests += [
  forks + {'routes': each_route},
  forks + {'routes': ['mapped'], 'apis': ['standard']},
  {'name': 'faults-shared-memory', 'sources': files('shared_memory.c'), 'ranks': 1},
  leftovers + {'routes': each_route, 'variants': {'sender-first': '0'}},
  leftovers + {'routes': ['auto', 'mapped', 'tcp'], 'apis': ['standard'],
               'variants': {'receiver-first': '1'}},
]
