"""Exposes the commit that peakfuzz's sources are at, as @peakfuzz_commit//:commit.cc."""

def _git(ctx, root, *arguments):
    result = ctx.execute(["git", "-C", root] + list(arguments))
    return result.stdout.strip() if result.return_code == 0 else ""

def _commit_of(ctx, root):
    # `git archive` fills this file in. A tree without git may also lie inside somebody else's repository.
    archived = ctx.read(Label("//tools:archived_commit")).strip()
    if archived.isalnum():
        return archived
    if not root.get_child(".git").exists:
        return ""
    branch = _git(ctx, root, "symbolic-ref", "--quiet", "HEAD")
    for name in ["HEAD", "packed-refs", "reftable/tables.list"] + ([branch] if branch else []):
        path = _git(ctx, root, "rev-parse", "--git-path", name)
        if path:
            ctx.watch(path if path.startswith("/") else root.get_child(path))
    return _git(ctx, root, "rev-parse", "HEAD")

def _commit_impl(ctx):
    commit = _commit_of(ctx, ctx.path(Label("//:WORKSPACE")).dirname)[:12] or "unknown"
    ctx.file("commit.cc", 'namespace peakfuzz { const char* built_from_commit() { return "%s"; } }\n' % commit)
    ctx.file("BUILD", 'exports_files(["commit.cc"])\n')

commit = repository_rule(_commit_impl, local = True)
