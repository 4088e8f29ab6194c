# What other projects link and find: archives, meson dependencies, pkg-config and CMake files.

# An archive holds one object of machine code, in which all but the exported names are local. So a
# program that uses any call gets the MPI wrappers too.
if want_static
  objcopy = find_program('objcopy')
  merge = [cc.cmd_array(), '-r', '-nostdlib', lto]
  if cc.get_id() == 'gcc'
    merge += '-flinker-output=nolto-rel'
  endif

  # The MPI_ names give way to a profiler's, and the core's PMPI_ names to libpartix-mpi.a's.
  weaken = ['--wildcard', '--weaken-symbol=MPI_*', '--weaken-symbol=MPIX_Request_is_complete']
  archives = {}
  foreach name, recipe : {'partix': [libpartix, [weaken, '--weaken-symbol=PMPI_*']],
                          'partix-mpi': [libpartix_mpi, weaken]}
    merged = custom_target(input: recipe[0].extract_all_objects(recursive: false),
                           output: name + '-merged.o',
                           command: [merge, '@INPUT@', '-o', '@OUTPUT@'])
    sealed = custom_target(input: merged, output: name + '.o',
                           command: [objcopy, '--localize-hidden', recipe[1], '@INPUT@', '@OUTPUT@'])
    archives += {name: static_library(name, sealed, link_language: 'c', pic: true, install: true)}
  endforeach
endif

# A program may name no symbol of a library: it is in Fortran, or MPI comes first on its command
# line. The linker would then pass over an archive, and with --as-needed drop a shared library.
keep_shared = '-Wl,--push-state,--no-as-needed,@0@,--pop-state'
keep_static = {'partix': '-Wl,--undefined=MPIX_Init',
               'partix-mpi': '-Wl,--undefined=partix_request_from_mpi'}

if want_shared
  meson.override_dependency('partix', partix_dep)
  meson.override_dependency('partix-mpi', declare_dependency(
    link_args: keep_shared.format(libpartix_mpi.full_path()), link_with: libpartix_mpi,
    dependencies: partix_dep))
else
  static_dep = declare_dependency(link_with: archives['partix'], link_args: keep_static['partix'],
                                  include_directories: public_includes,
                                  dependencies: core_dependencies)
  meson.override_dependency('partix', static_dep)
  meson.override_dependency('partix-mpi', declare_dependency(
    link_with: archives['partix-mpi'], link_args: keep_static['partix-mpi'],
    dependencies: static_dep))
endif

# Without shared libraries, what only the archives need is not private.
static_flags = [keep_static['partix'], '-pthread', '-ldl']
pkgconfig = import('pkgconfig')
# The MPI library's own pkg-config file is not for the standard ABI.
abi = get_option('mpi_abi')
abi_cflags = abi ? ['-DMPI_ABI', '-I' + mpi.get_variable('includedir')] : []
abi_libs = abi ? ['-L' + mpi.get_variable('libdir'), '-lmpi_abi'] : []
pkgconfig.generate(
  name: 'partix', description: 'MPI-4 partitioned communication for CPU threads and CUDA kernels',
  libraries: ['-L${libdir}', '-lpartix', want_shared ? [] : static_flags, abi_libs],
  libraries_private: static_flags, extra_cflags: abi_cflags,
  requires: (abi ? [] : [get_option('mpi')]) + (want_shared ? [] : ['ucx']), requires_private: 'ucx')
pkgconfig.generate(
  name: 'partix-mpi', description: 'MPI-4 partitioned communication on partix, by its standard names',
  libraries: ['-L${libdir}', want_shared ? keep_shared.format('-lpartix-mpi')
                                         : [keep_static['partix-mpi'], '-lpartix-mpi']],
  libraries_private: keep_static['partix-mpi'], requires: 'partix')

subdir('cmake')
