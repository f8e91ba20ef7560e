// The examples. Each says in a comment how to run it, which gives its arguments here.

import accumulatorRank from "../../examples/faults/accumulator_rank.fut";
import consumption from "../../examples/faults/consumption.fut";
import postludeScope from "../../examples/faults/postlude_scope.fut";
import sliceShape from "../../examples/faults/slice_shape.fut";
import dot from "../../examples/dot.fut";
import mandelbrot from "../../examples/mandelbrot.fut";
import matmul from "../../examples/matmul.fut";
import nbody from "../../examples/nbody.fut";
import train from "../../examples/train_network.fut";
import type { Work } from "./share.ts";

function example(file: string): Work {
  const input = /^-- +arrc run \S+ (.*?)(?: -o \S+)?$/m.exec(file)?.[1]?.replaceAll("'", "") ?? "";
  // The command line and the test block mean nothing here.
  return { source: file.replace(/^--\n-- {5}arrc run .*\n(?:--.*\n)*/m, ""), entry: "main", input };
}

export const first = example(mandelbrot);

export const gallery: Record<string, Record<string, Work>> = {
  Lessons: {
    "Dot product": example(dot),
    Mandelbrot: first,
    "N bodies": example(nbody),
    "Tiled matrix product": example(matmul),
    "Training with vjp": example(train),
  },
  "Faults, and the rules that prevent them": {
    "Use after consumption": example(consumption),
    "An accumulator's rank": example(accumulatorRank),
    "A variable out of scope": example(postludeScope),
    "The shape of a write": example(sliceShape),
  },
};
