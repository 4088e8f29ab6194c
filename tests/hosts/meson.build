cluster = find_program('cluster.sh')
neighbours = executable('hosts-neighbours', 'neighbours.c', '../faults/caller.c',
                        dependencies: [test_support['mpix'], ucx, dl])
long = executable('hosts-long', 'long.c', '../faults/caller.c',
                  dependencies: [test_support['mpix'], ucx, dl])
patience = executable('hosts-patience', 'patience.c', '../faults/notes.c',
                      dependencies: test_support['mpix'])
hosts_model = executable('hosts-model', random_model['sources'], dependencies: test_support['mpix'])
fabric = executable('hosts-fabric', 'fabric.c', dependencies: test_support['standard'])

no_rdma = {'PARTIX_UCX_TLS': 'tcp,self,posix,cma'}

# The cluster's arguments, the program's, and its settings.
jobs = {
  'neighbours': [['2,2,2'], [neighbours], {}],
  'neighbours.lossy': [['--loss', '2', '2,2'], [neighbours], {}],
  'fabric': [['2,1'], [fabric], no_rdma],
  'long': [['1,1'], [long], no_rdma],
  'long.lossy': [['--loss', '1', '1,1'], [long], no_rdma],
  'model': [['2,1'], [hosts_model, '--seed', '4001', '--episodes', '20'], {}],
  'model.lossy': [['--loss', '1', '2,1'], [hosts_model, '--seed', '5001', '--episodes', '5'], {}],
  'outage': [['1,1'], [patience, 'a_short_outage_loses_nothing'], {'PARTIX_PEER_TIMEOUT': '10'}],
  'computing': [['1,1'], [patience, 'a_peer_computes_for_longer_than_the_timeout'],
                {'PARTIX_PEER_TIMEOUT': '3'}],
  'backlog': [['1,1'], [patience, 'control_messages_queue_on_a_slow_link'],
              {'PARTIX_PEER_TIMEOUT': '3', 'UCX_TCP_SNDBUF': '16k'}],
  'slow-data': [['1,1'], [patience, 'data_queues_on_a_slow_link'], {'PARTIX_PEER_TIMEOUT': '3'}],
}

if is_variable('halo_example')
  halo = [halo_example, '--steps', '3', '--repetitions', '1', '--gpu-ranks', '0', '--threads', '1',
          '--size', '48x40x33']
  jobs += {'halo': [['2,2,2'], halo, {}], 'halo.lossy': [['--loss', '2', '2,2'], halo, {}]}
  test('hosts-halo.one-host.n16', mpiexec, suite: 'hosts', timeout: 180,
       args: [mpiexec_flags, '-n', '16', halo], env: mpi_env + route_env['auto'])
endif

if hydra and mpi.version().version_compare('<4.1')
  jobs = {}
  test('hosts-jobs', find_program('sh'), suite: 'hosts',
       args: ['-c', 'echo "SKIPPED: MPICH 4.0 may hang in MPI_Finalize over TCP"; exit 77'])
endif

foreach name, job : jobs
  test('hosts-' + name, cluster, suite: 'hosts', timeout: 180,
       args: [job[0], mpiexec.full_path(), job[1]], env: route_env['auto'] + job[2])
endforeach

# The MPI library has connections too, and may be the first to see one break.
foreach fate, told : {'cut': loss_is_told, 'kill': 'rank 0 is lost'}
  stances = unlinked + linked
  test('hosts-loss.' + fate, ends, suite: 'hosts', timeout: 90, env: route_env['auto'] + loss_env,
       args: [told, cluster.full_path(), '1,@0@'.format(stances.length()),
              mpiexec.full_path(), '--', loss, '--unseen', fate, stances])
endforeach

test('hosts-loss.bystander', ends, suite: 'hosts', timeout: 90, env: route_env['auto'] + loss_env,
     args: ['ends the job: rank [01] ', cluster.full_path(), '1,1,1', mpiexec.full_path(), '--',
            loss, 'cut', 'next-receive', 'bystander'])
