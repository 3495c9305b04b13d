#!/usr/bin/env python3
"""Time ridx beside the exact searches that a user could assemble from SciPy and FAISS.

    peers.py RIDX CORPUS [-k K] [--queries N]

RIDX is the built program and CORPUS a name made by corpus.py. Everything runs on one thread, one
query at a time, with warm caches. The peers hold all their data in memory; ridx reads its index.
ridx is timed from outside, as one process that answers 1,000 queries; then the mean is taken over
the N queries that the peers ran, shared out by the `micros` that ridx reports for each.
Exits 1 if a distance from ridx differs from the true one. The last line is the speed ratio.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import faiss
import numpy as np
from scipy import fft
from scipy.spatial import cKDTree

from corpus import DATA

HARMONICS = 16
Search = Callable[[np.ndarray, int], np.ndarray]


class Peers:
    """Each search returns the k smallest squared rotation-invariant distances, sorted."""

    def __init__(self, series: np.ndarray) -> None:
        self.length = series.shape[1]
        self.spectra = fft.rfft(series)
        self.keys = self.magnitudes(self.spectra)
        self.tree = cKDTree(self.keys)
        self.flat = faiss.IndexFlatL2(HARMONICS)
        self.flat.add(self.keys)

    def magnitudes(self, spectra: np.ndarray) -> np.ndarray:
        """Keys whose Euclidean distance is a lower bound of the rotation-invariant one."""
        return (np.abs(spectra[..., 1 : HARMONICS + 1]) * np.sqrt(2 / self.length)).astype(np.float32)

    def distances(self, spectrum: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        correlation = fft.irfft(self.spectra[rows] * spectrum.conj(), self.length, overwrite_x=True)
        return 2 * self.length - 2 * correlation.max(axis=1)

    def scan(self, query: np.ndarray, k: int) -> np.ndarray:
        spectrum = fft.rfft(query)
        blocks = [self.distances(spectrum, slice(i, i + 512)) for i in range(0, len(self.keys), 512)]
        return np.sort(np.partition(np.concatenate(blocks), k - 1)[:k])

    def refine(self, spectrum: np.ndarray, best: np.ndarray, rows: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """Score rows in order of their bounds until no bound can beat the k-th best."""
        order = np.argsort(bounds)
        for i in range(0, len(order), 256):
            if bounds[order[i]] > best[-1]:
                break
            best = np.sort(np.append(best, self.distances(spectrum, rows[order[i : i + 256]])))[: len(best)]
        return best

    def kd_tree(self, query: np.ndarray, k: int) -> np.ndarray:
        spectrum = fft.rfft(query)
        key = self.magnitudes(spectrum)
        near, seeds = self.tree.query(key, 64 + 4 * k)
        best = np.sort(self.distances(spectrum, seeds))[:k]
        if near[-1] ** 2 >= best[-1]:
            return best
        rows = np.array(self.tree.query_ball_point(key, np.sqrt(best[-1]), return_sorted=False), int)
        rows = rows[~np.isin(rows, seeds)]
        return self.refine(spectrum, best, rows, ((self.keys[rows] - key) ** 2).sum(axis=1))

    def faiss_flat(self, query: np.ndarray, k: int) -> np.ndarray:
        spectrum = fft.rfft(query)
        key = self.magnitudes(spectrum)[None]
        near, seeds = self.flat.search(key, 64 + 4 * k)
        best = np.sort(self.distances(spectrum, seeds[0]))[:k]
        if near[0, -1] >= best[-1]:
            return best
        _, bounds, rows = self.flat.range_search(key, float(best[-1]))
        fresh = ~np.isin(rows, seeds[0])
        return self.refine(spectrum, best, rows[fresh], bounds[fresh])


def timed(search: Search, queries: np.ndarray, k: int) -> tuple[float, np.ndarray]:
    search(queries[0], k)
    start = time.perf_counter()
    found = np.array([search(query, k) for query in queries])
    return (time.perf_counter() - start) * 1000 / len(queries), found


def timed_ridx(ridx: str, corpus: str, count: int, k: int) -> tuple[float, np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        index = Path(folder) / "index"
        subprocess.run([ridx, "create", index, DATA / f"{corpus}.npy"], check=True, stdout=subprocess.DEVNULL)
        command = [ridx, "query", str(index), str(DATA / f"{corpus}-queries.npy"), "-k", str(k)]
        command += ["--threads", "1", "--format", "json", "--stats"]
        subprocess.run(command, check=True, capture_output=True)
        start = time.perf_counter()
        output = subprocess.run(command, check=True, capture_output=True).stdout
        wall = time.perf_counter() - start
    answers = [json.loads(line) for line in output.splitlines()]
    micros = np.array([answer["stats"]["micros"] for answer in answers], float)
    for counter in ("pages_read", "series_read"):
        print(f"ridx {counter}, mean  {np.mean([answer['stats'][counter] for answer in answers]):10.1f}")
    found = np.array([[hit["distance"] ** 2 for hit in answer["hits"]] for answer in answers[:count]])
    return wall * 1000 * micros[:count].mean() / micros.sum(), found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ridx", help="path of the program, or - to time the peers alone")
    parser.add_argument("corpus")
    parser.add_argument("-k", type=int, default=1)
    parser.add_argument("--queries", type=int, default=300)
    args = parser.parse_args()

    queries = np.load(DATA / f"{args.corpus}-queries.npy")[: args.queries]
    peers = Peers(np.load(DATA / f"{args.corpus}.npy"))
    scan_ms, scanned = timed(peers.scan, queries[:5], args.k)
    tree_ms, truth = timed(peers.kd_tree, queries, args.k)
    flat_ms, flat = timed(peers.faiss_flat, queries, args.k)
    assert np.allclose(truth[:5], scanned, atol=2e-3) and np.allclose(truth, flat, atol=2e-3)
    print(f"SciPy FFT scan          {scan_ms:10.3f} ms")
    print(f"SciPy k-d tree + FFT    {tree_ms:10.3f} ms")
    print(f"FAISS flat + FFT        {flat_ms:10.3f} ms")
    if args.ridx == "-":
        return

    ridx_ms, found = timed_ridx(args.ridx, args.corpus, len(queries), args.k)
    print(f"ridx                    {ridx_ms:10.3f} ms")
    if found.shape != truth.shape or not np.allclose(found, truth, atol=2e-3):
        sys.exit("ridx's distances are not the true ones")
    print(f"{min(tree_ms, flat_ms) / ridx_ms:.1f} times the best exact peer, {args.corpus}, k={args.k}")


if __name__ == "__main__":
    main()
