# scripts/soak runs these for longer.
random_model = {'name': 'random-model',
                'sources': files('census.c', 'end.c', 'episode.c', 'main.c', 'plan.c', 'shape.c')}

mpi_tests += [
  random_model + {'routes': every_route,
                  'variants': {'multiple': ['--seed', '1', '--episodes', '80'],
                               'funneled': ['--seed', '1001', '--episodes', '50', '--funneled'],
                               'long-lived': ['--seed', '4001', '--rounds', '3000', '--long-lived',
                                              '--funneled']}},
  random_model + {'routes': every_route, 'apis': ['standard'],
                  'args': ['--seed', '2001', '--episodes', '50']},
  random_model + {'ranks': [1, 3], 'args': ['--seed', '3001', '--episodes', '40']},
]
