filegroup(
    name = "corpus",
    srcs = glob(
        ["**"],
        exclude = ["BUILD"],
    ),
    visibility = ["//:internal"],
)

filegroup(
    name = "bugs",
    srcs = ["bugs/helpers.txt"] + glob([
        "bugs/*/*.json",
        "bugs/*/fix.txt",
        "bugs/*/program.py",
    ]),
    visibility = ["//:internal"],
)
