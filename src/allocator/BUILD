package(default_visibility = ["//:internal"])

# For the `malloc` attribute of a program. A library must leave that choice to its user.
cc_library(
    name = "allocator",
    srcs = ["allocator.cc"],
    alwayslink = True,
)
