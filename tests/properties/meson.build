route_test = {'name': 'properties-route', 'sources': files('route.c', 'process.c'),
              'apis': both_apis}

mpi_tests += [
  route_test + {'routes': ['staged', 'single-copy', 'mapped', 'network', 'tcp'],
                'args': 'the_forced_route_is_taken'},
  route_test + {'args': ['the_automatic_choice', 'info_overrides_the_setting',
                         'a_route_that_cannot_work_gives_way', 'a_bad_info_value_is_refused',
                         'no_route_without_a_peer']},
  {'name': 'properties-allocation', 'sources': files('allocation.c'), 'apis': both_apis,
   'routes': ['auto', 'staged', 'single-copy', 'mapped']},
  {'name': 'properties-idle', 'sources': files('idle.c'),
   'routes': ['auto', 'mapped', 'network', 'tcp']},
  {'name': 'properties-wakeup', 'sources': files('wakeup.c'), 'dependencies': [ucx, dl]},
  {'name': 'properties-footprint', 'sources': files('footprint.c', 'process.c'),
   'routes': ['auto', 'staged', 'tcp']},
]

segments = executable('segments', 'segments.c', 'process.c',
                      dependencies: [test_support['mpix'], dl])
foreach route : ['staged', 'mapped', 'network']
  test('properties-segments.' + route, find_program('segments.sh'), suite: 'properties',
       args: [segments, mpi_launcher], env: mpi_env + route_env[route])
endforeach

first_round = executable('first-round', 'first_round.c', dependencies: partix_dep)
test('properties-settings', find_program('settings.sh'), suite: 'properties',
     args: [first_round, mpi_launcher], env: mpi_env, timeout: 120)
test('properties-install', find_program('install.sh'), suite: 'properties',
     args: [meson.project_build_root(), files('first_round.c'), mpi_launcher],
     env: mpi_env + route_env['auto'], timeout: 600)
