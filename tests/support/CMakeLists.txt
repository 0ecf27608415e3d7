flagrace_test_tree(support PkgConfig::hwloc)
