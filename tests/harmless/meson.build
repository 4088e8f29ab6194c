# A program that is right on its MPI library stays right with partix.
secretive = {'name': 'harmless-secretive', 'sources': files('secretive.c')}
mpi_tests += [
  {'name': 'harmless-beside', 'sources': files('beside.c'), 'routes': every_route},
  {'name': 'harmless-beside', 'sources': files('beside.c'), 'apis': ['standard']},
  {'name': 'harmless-held', 'sources': files('held.c'), 'routes': ['auto', 'tcp'], 'timeout': 120},
  {'name': 'harmless-unmap', 'sources': files('unmap.c'), 'dependencies': [ucx, dl],
   'env': {'OMPI_MCA_osc': '^ucx'}},
]
# Open MPI's launcher admits only its own user, and root cannot be kept out.
if hydra
  mpi_tests += secretive + {'routes': ['single-copy'],
                            'variants': {'unmet': ['unmet', '-1'], 'unmet-one': ['unmet', '1'],
                                         'between': ['between', '-1'], 'midway': ['midway', '0']}}
endif

# A sanitizer's library would have to be preloaded first.
if sanitized
  subdir_done()
endif

generated = executable('harmless-generated', 'generated.c', include_directories: test_include,
                       dependencies: mpi)
foreach ranks, seed : {'2': '1', '3': '2'}
  test('harmless-generated.n' + ranks, find_program('generated.sh'), suite: 'harmless',
       args: [generated, libpartix_mpi, seed, ranks == '2' ? '300' : '25', mpi_launcher, '-n', ranks],
       env: mpi_env, timeout: 180)
endforeach

mpix_user = executable('harmless-user', 'user.c', include_directories: test_include,
                       dependencies: partix_dep)
standard_user = executable('harmless-user-standard', 'user.c', c_args: '-DTEST_STANDARD_NAMES',
                           include_directories: test_include, dependencies: mpi)
profilers = []
foreach name, arguments : {'pmpi': [], 'next': ['-DBY_NEXT']}
  profilers += shared_module('profiler-' + name, 'profiler.c', include_directories: test_include,
                             c_args: [arguments, f'-DNAME="@name@"'], dependencies: [mpi, dl])
endforeach
test('harmless-tools', find_program('tools.sh'), suite: 'harmless', env: mpi_env, timeout: 120,
     args: [libpartix, libpartix_mpi, mpix_user, standard_user, profilers, mpi_launcher])
test('harmless-preload', find_program('preload.sh'), suite: 'harmless', env: mpi_env, timeout: 120,
     args: [libpartix_mpi, standard_user,
            executable('harmless-atfork', 'atfork.c', dependencies: [mpi, threads]), mpi_launcher])

plugin = shared_module('plugin', 'user.c', c_args: '-DPLUGIN', include_directories: test_include,
                       dependencies: partix_dep)
mpi_tests += {'name': 'harmless-plugin',
              'command': [executable('harmless-plugin-host', 'plugin_host.c',
                                     dependencies: [mpi, dl]), plugin]}
