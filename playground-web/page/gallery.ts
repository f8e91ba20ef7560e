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
import type { Mistake } from "./protocol.ts";
import type { Work } from "./work.ts";

/** Where to look: after a pass that is made to go wrong, or with none at the source. */
export interface Lesson {
  step: string | null;
  mistake: Mistake | null;
}

export interface Example extends Work {
  lesson?: Lesson;
}

function example(file: string, lesson?: Lesson): Example {
  const [, name = "main.fut", input = ""] = /^-- +arrc run \S*\/(\S+) (.*?)(?: -o \S+)?$/m.exec(file) ?? [];
  // The command line and the test block mean nothing here.
  return { name, source: file.replace(/^--\n-- {5}arrc run .*\n(?:--.*\n)*/m, ""), entry: "main", input: input.replaceAll("'", ""), lesson };
}

export const first = example(mandelbrot);

export const gallery: Record<string, Record<string, Example>> = {
  Lessons: {
    "Dot product": example(dot),
    Mandelbrot: first,
    "N bodies": example(nbody),
    "Tiled matrix product": example(matmul),
    "Training with vjp": example(train),
  },
  "Faults, and the rules that prevent them": {
    "Use after consumption": example(consumption, { step: null, mistake: null }),
    "An accumulator's rank": example(accumulatorRank, { step: "expand-derivatives", mistake: "Rank" }),
    "A variable out of scope": example(postludeScope, { step: "tile", mistake: "Scope" }),
    "The shape of a write": example(sliceShape, { step: "distribute", mistake: "Shape" }),
  },
};
