import { attempt, Fault } from "../../core/fault.js"
import type { Config } from "./config.js"
import { makeConfigLoader } from "./configCache.js"

export const readsTranscript = ({ sessionDisciplines }: Config): boolean =>
  sessionDisciplines.some(({ reads, sources }) => [...reads].some((name) => sources.get(name)?.kind === "transcript"))

/**
 * Makes a function that tells whether any rule in a root's config or layer reads the conversation's earlier calls. The
 * function reads the files each time. It answers true for a config that does not load, whose rules are unknown.
 */
export const makeReadsTranscript = (): ((root: string, configLayer: string | undefined) => boolean) => {
  const load = makeConfigLoader()
  return (root, configLayer) => {
    const config = attempt(() => load(root, configLayer).config)
    return config instanceof Fault || readsTranscript(config)
  }
}
