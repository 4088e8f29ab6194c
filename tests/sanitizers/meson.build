# What the tests' environment needs under -Db_sanitize; see scripts/test --sanitize.
sanitizers = get_option('b_sanitize').split(',')
sanitized = sanitizers != ['none']
if not sanitized
  subdir_done()
endif

# UCX would patch the same functions and catch the same signals as the sanitizers.
mpi_env += {'UCX_MEM_EVENTS': 'no', 'UCX_MEM_MMAP_HOOK_MODE': 'none', 'UCX_MEM_MALLOC_HOOKS': 'no',
            'UCX_MEM_MALLOC_RELOC': 'no', 'UCX_MEM_CUDA_HOOK_MODE': 'none',
            'UCX_RCACHE_ENABLE': 'no', 'UCX_ERROR_SIGNALS': ''}

# UCX's requests come from pools, where LeakSanitizer cannot see one go missing. UCX warns of it.
mpi_env += {'UCX_LOG_LEVEL_TRIGGER': 'warn'}

# No leak is suppressed. hwloc's plug-ins leak in MPI_Init, so it is shown a directory with none.
mpi_env += {'HWLOC_PLUGINS_PATH': meson.current_source_dir()}

# Some tests ask for more memory than there is, and some preload a library.
mpi_env += {
  'ASAN_OPTIONS': 'detect_leaks=1:allocator_may_return_null=1:verify_asan_link_order=0',
  'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1',
  'TSAN_OPTIONS': 'halt_on_error=1:allocator_may_return_null=1:history_size=4:suppressions=' +
                  meson.current_source_dir() / 'thread.supp',
}
