// Finds the files that a command writes or removes, as far as its text shows. Files that a program chooses for itself
// are not found.
import { NoAnswer } from "../../core/outcome.js"
import { basename } from "../runtime/paths.js"
import { unlessTooLarge } from "../runtime/tooLarge.js"
import { hasFlag, onlyPretends, textsOf, flagValues } from "./arguments.js"
import { isFolder, pathsMatching } from "./disk.js"
import { programsIn } from "./flatten.js"
import { pathFrom, type Program, unknown } from "./program.js"

export interface PlainWrite {
  readonly path: string
  readonly effect: "write" | "delete"
}

const pathsOf = ({ cwd }: Program, words: ReadonlyArray<string>): Array<string> =>
  words
    .filter((word) => word !== "" && word !== "-")
    .map((word) => pathFrom(cwd, word))
    .filter((path) => !path.includes(unknown) && !/^\/dev\/(?!shm\/)/.test(path))
    .flatMap(pathsMatching)

const deleting = (paths: ReadonlyArray<string>): Array<PlainWrite> => paths.map((path) => ({ path, effect: "delete" }))

const writing = (paths: ReadonlyArray<string>): Array<PlainWrite> =>
  paths.filter((path) => !isFolder(path)).map((path) => ({ path, effect: "write" }))

const copying = (program: Program, operands: ReadonlyArray<string>, moves: boolean): Array<PlainWrite> => {
  const [folder] = flagValues(program, "target-directory")
  const [sources, last = ""] = folder === undefined ? [operands.slice(0, -1), operands.at(-1)] : [operands, folder]
  const from = pathsOf(program, sources)
  const to = pathsOf(program, sources.length > 0 ? [last] : []).flatMap((target) => {
    const isInto =
      folder !== undefined || last.endsWith("/") || (isFolder(target) && !hasFlag(program, "no-target-directory"))
    return isInto ? from.map((source) => `${target}/${basename(source)}`) : target
  })
  return [...deleting(moves ? from : []), ...writing(to)]
}

export const writesOf = (program: Program): Array<PlainWrite> => {
  const all = textsOf(program)
  const [name, operands] = program.name === "git" ? [`git ${all[0]}`, all.slice(1)] : [program.name, all]
  switch (name) {
    case ">":
    case "tee":
    case "touch":
    case "truncate":
    case "shred":
      return writing(pathsOf(program, operands))
    case "rm":
    case "unlink":
    case "rimraf":
    case "del-cli":
    case "git rm":
      return deleting(pathsOf(program, hasFlag(program, "cached") ? [] : operands))
    case "mv":
    case "git mv":
    case "cp":
    case "ln":
    case "install":
      return copying(program, operands, name.endsWith("mv"))
    case "sed":
    case "perl": {
      // The `-i ''` of BSD's sed gives an empty operand.
      const files = operands.filter(Boolean).slice(hasFlag(program, "expression", "file") ? 0 : 1)
      return writing(pathsOf(program, hasFlag(program, "in-place") ? files : []))
    }
    case "dd":
      return writing(
        pathsOf(
          program,
          operands.flatMap((operand) => /^of=(.*)/s.exec(operand)?.[1] ?? [])
        )
      )
    case "curl":
    case "sort":
    case "wget":
      return writing(pathsOf(program, flagValues(program, "output", "output-document")))
    default:
      return []
  }
}

/** `cwd` must be absolute, and so is each path in the result. A command that does not parse gives an empty list. */
export const plainWrites = (command: string, cwd: string): ReadonlyArray<PlainWrite> => {
  const programs = unlessTooLarge(() => programsIn(command, cwd))
  if (programs instanceof NoAnswer) return []
  const writes = programs.filter((program) => !program.isElsewhere && !onlyPretends(program)).flatMap(writesOf)
  return [...new Map(writes.map((write) => [`${write.effect} ${write.path}`, write])).values()]
}
