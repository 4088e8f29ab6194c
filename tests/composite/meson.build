# The library exports no way to make a composite request, so the test links the library's objects.
composite_chain = executable(
  'composite-chain', 'chain.c', '../support/check.c', '../support/test.c',
  objects: libpartix.extract_all_objects(recursive: false), link_args: lto,
  include_directories: [test_include, public_includes, '../../src'], dependencies: core_dependencies)
mpi_tests += {'name': 'composite-chain', 'command': composite_chain, 'ranks': 3,
              'routes': ['auto', 'single-copy', 'tcp']}
