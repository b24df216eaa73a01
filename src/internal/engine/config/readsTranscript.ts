import { attempt, Fault } from "../../core/fault.js"
import { makeConfigLoader } from "./configCache.js"

/**
 * Makes a test of whether some rule of a root's config, or of its layer, reads the conversation's history. It reads
 * the files on every call. A config that does not load counts as reading it, since nothing is known of its rules.
 */
export const makeReadsTranscript = (): ((root: string, configLayer: string | undefined) => boolean) => {
  const load = makeConfigLoader()
  return (root, configLayer) => {
    const config = attempt(() => load(root, configLayer).config)
    if (config instanceof Fault) return true
    return config.sessionDisciplines.some(({ reads, sources }) =>
      [...reads].some((name) => sources.get(name)?.kind === "transcript")
    )
  }
}
