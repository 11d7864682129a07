"""The files that ci/release wrote."""

import shutil

from support import ROOT

DIST = ROOT / "dist"


def one(pattern):
    [path] = DIST.glob(pattern)
    return path


def unpack(pattern, folder):
    shutil.unpack_archive(one(pattern), folder / "unpacked")
    [prefix] = (folder / "unpacked").iterdir()
    return prefix
