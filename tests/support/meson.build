test_include = include_directories('..')

# What a test links, for each API that was built.
test_apis = {'mpix': declare_dependency(dependencies: partix_dep)}
if is_variable('partix_mpi_dep')
  test_apis += {'standard': declare_dependency(compile_args: '-DTEST_STANDARD_NAMES',
                                               dependencies: partix_mpi_dep)}
endif

test_support = {}
foreach api, library : test_apis
  harness = static_library('support-' + api, 'alone.c', 'baton.c', 'check.c', 'memory.c',
                           'payload.c', 'side.c', 'test.c', 'threads.c',
                           include_directories: test_include, dependencies: library)
  test_support += {api: declare_dependency(link_with: harness, include_directories: test_include,
                                           dependencies: [library, threads])}
endforeach
