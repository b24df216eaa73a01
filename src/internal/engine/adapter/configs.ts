// All that is read from the configs of a process's projects. Its parts share one parse of each config.
import { type LoadConfig, makeConfigLoader } from "../config/configCache.js"
import { type ParseConfig, rememberingParser } from "../config/configFile.js"
import { readAdapterConfig } from "./config.js"
import { makeProjects, type NotesFor, type Projects } from "./projects.js"

export interface Configs {
  readonly parse: ParseConfig
  readonly load: LoadConfig
  readonly projects: Projects
}

export const makeConfigs = (notesFor?: NotesFor): Configs => {
  const parse = rememberingParser()
  return {
    parse,
    load: makeConfigLoader(parse),
    projects: makeProjects((file) => readAdapterConfig(file, parse), notesFor)
  }
}
