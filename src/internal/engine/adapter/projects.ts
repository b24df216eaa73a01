// What is known of each root: its rules under `adapters.effect`, and its secrets. This file loads no parser.
import { resolve } from "node:path"
import { attempt, Fault } from "../../core/fault.js"
import type { ConfigFile } from "../config/config.js"
import { findConfig } from "../config/names.js"
import { readBytes, rereadBytes, unlessUnreadable } from "../runtime/files.js"
import type { SearchNotes } from "../secrets/finder.js"
import { type ProjectSecrets, projectSecrets } from "../secrets/project.js"
import type { Selection } from "../secrets/selection.js"
import type { AdapterRule } from "./rules.js"

export interface AdapterConfig {
  readonly rules: ReadonlyArray<AdapterRule> | Fault
  readonly logPath?: string | undefined
}

export interface Project {
  /** Absent if the root has no config, or several. The engine reports that. */
  readonly file: ConfigFile | undefined
  /** False only if the config's text certainly has no `adapters` key. */
  readonly mayHaveRules: boolean
  readonly config: () => AdapterConfig
  readonly selections: () => ReadonlyArray<Selection>
  readonly secrets: () => ProjectSecrets
  /** Has the secrets be searched for again. It parses no config if they have not been asked for yet. */
  readonly refresh: () => void
}

/** Reads the config on every call. `standsFor` is the project whose files count, if the root holds only its rules. */
export type Projects = (root: string, standsFor?: string) => Project

export type NotesFor = (root: string, config: Buffer) => SearchNotes

const projectsKept = 64

/** YAML and JSON can also spell a key with escapes. */
const spellsKey = /adapters|\\(?:x|u00|U000000)[67]|\\[\r\n]/

/** Gives `known` itself if nothing has changed. */
const configOf = (root: string, known: ConfigFile | undefined): ConfigFile | undefined => {
  if (known && unlessUnreadable(() => rereadBytes(`${root}/${known.name}`, known.bytes)) === known.bytes) return known
  const name = attempt(() => findConfig(root))
  return typeof name === "string" ? unlessUnreadable(() => ({ name, bytes: readBytes(`${root}/${name}`) })) : undefined
}

const once = <A>(make: () => A): (() => A) => {
  let value: A | undefined
  return () => (value ??= make())
}

/** `read` is called only for a config that may have rules, and only when they are asked for. */
export const makeProjects = (read: (file: ConfigFile) => AdapterConfig, notesFor?: NotesFor): Projects => {
  const projects = new Map<string, Project>()

  const projectOf = (folder: string, file: ConfigFile | undefined): Project => {
    const mayHaveRules = file !== undefined && spellsKey.test(file.bytes.toString("latin1"))
    const config = once((): AdapterConfig => (mayHaveRules ? read(file) : { rules: [] }))
    const selections = once(() => {
      const { rules } = config()
      return rules instanceof Fault ? [] : rules.filter((rule) => rule.kind === "secret")
    })
    let secrets: ProjectSecrets | undefined
    return {
      file,
      mayHaveRules,
      config,
      selections,
      secrets: () =>
        (secrets ??= projectSecrets(folder, selections(), file !== undefined, file && notesFor?.(folder, file.bytes))),
      refresh: () => secrets?.refresh()
    }
  }

  return (given, standsFor) => {
    const root = resolve(given)
    const key = standsFor === undefined ? root : `${root}\0${standsFor}`
    const known = projects.get(key)
    const file = configOf(root, known?.file)
    if (known !== undefined && known.file === file) return known
    const project = projectOf(resolve(standsFor ?? root), file)
    if (projects.set(key, project).size > projectsKept) projects.delete(projects.keys().next().value!)
    return project
  }
}
