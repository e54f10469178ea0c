# Makes tools/ a package, so that rules.bzl can be loaded.
