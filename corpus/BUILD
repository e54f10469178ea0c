filegroup(
    name = "corpus",
    srcs = glob(
        ["**"],
        exclude = ["BUILD"],
    ),
    visibility = ["//:internal"],
)
