sources = []
# From the top down; a folder includes headers only of itself and of later ones.
foreach folder : ['shim', 'api', 'enqueue', 'watchdog', 'request', 'progress', 'flags', 'gpu', 'pair',
                  'route', 'transport', 'trace', 'comm', 'datatype', 'base']
  subdir(folder)
endforeach

# The static libraries are made from the shared ones' objects, so those are always built.
want_shared = get_option('default_library') != 'static'
want_static = get_option('default_library') != 'shared'

# A subproject does not get its own default for c_std.
shared_library_options = {'gnu_symbol_visibility': 'hidden', 'version': meson.project_version(),
                          'override_options': ['c_std=c11'], 'install': want_shared}

# A round crosses several files, so they are optimised together.
lto = ['-flto=auto']
core_map = meson.current_source_dir() / 'libpartix.map'
core_dependencies = [mpi, ucx, threads, dl]
libpartix = shared_library(
  'partix', sources, gpu_sources,
  include_directories: [public_includes, gpu_includes],
  dependencies: [core_dependencies, gpu_dependencies],
  c_args: [lto, '-fno-plt', '-fno-semantic-interposition', mpi_feature_args, '-DSTANDARD_NAMES=0'],
  link_args: [lto, '-Wl,-z,nodelete', '-Wl,--version-script=' + core_map],
  link_depends: core_map, install_rpath: ':'.join(stack_rpath), kwargs: shared_library_options)

partix_dep = declare_dependency(link_with: libpartix, include_directories: public_includes,
                                dependencies: mpi)

# It lies beside libpartix.so, which it opens on the first MPI call.
standard_map = meson.current_source_dir() / 'libpartix-mpi.map'
core_soname = 'libpartix.so.' + meson.project_version().split('.')[0]
libpartix_mpi = shared_library(
  'partix-mpi', 'shim/entry.c', include_directories: public_includes,
  dependencies: [mpi.partial_dependency(compile_args: true, includes: true), threads, dl],
  c_args: [mpi_feature_args, '-DSTANDARD_NAMES=1', f'-DCORE_SONAME="@core_soname@"'],
  link_args: ['-Wl,-z,nodelete', '-Wl,--version-script=' + standard_map],
  link_depends: [standard_map, libpartix], kwargs: shared_library_options)
partix_mpi_dep = declare_dependency(link_with: libpartix_mpi, dependencies: partix_dep)

subdir('info')
