import { basename } from "../runtime/paths.js"
import type { Arguments } from "./arguments.js"

/** A placeholder for any part of a word that cannot be known without running the command. */
export const unknown = "\uE000"

/** One program that a command line runs. A redirection counts as the program `>`, with its file as the operand. */
export interface Program extends Arguments {
  readonly name: string
  readonly args: ReadonlyArray<string>
  /**
   * The working directory. It is absolute unless it starts with `unknown`. Its `..` segments are not resolved, so it
   * still shows whether the command started in the project and left it.
   */
  readonly cwd: string
  readonly stdin: string
  /** True if the program runs in a container or on another machine. */
  readonly isElsewhere: boolean
  /** True in a new container with nothing mounted, where every file is a copy from the image. */
  readonly isThrowaway: boolean
}

/**
 * Drops a program's folder and version: `/usr/bin/python3.12` gives `python`, `mkfs.ext4` gives `mkfs`, and
 * `prisma@latest` gives `prisma`.
 */
export const programName = (word: string): string =>
  basename(word)
    .replace(/(?<=.)@[^@]*$|\.(?:exe|cmd)$/, "")
    .replace(/(?<=^python|^pip)[\d.]+$|(?<=^mkfs)\..*/, "")

export const pathFrom = (cwd: string, path: string): string =>
  path.startsWith("/") || path.startsWith(unknown) ? path : `${cwd}/${path}`
