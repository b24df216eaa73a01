import { attempt, Fault } from "../../core/fault.js"
import { withoutBom } from "../../core/values.js"
import { compileConfig, type Config, readLayer } from "../config/config.js"
import { compileInTime, type Loaded } from "../config/configCache.js"
import type { ToolCall } from "../../core/request.js"
import { relativise } from "../runtime/paths.js"
import type { Run } from "../runtime/run.js"

const fails = (work: () => unknown): boolean => attempt(work) instanceof Fault

/**
 * While the config does not load, the only call allowed is an edit that repairs it. Returns the repaired config if the
 * input is such an edit, and otherwise the reason for refusing the input.
 */
export const tryRepair = (
  { file, layer }: Loaded,
  error: Fault,
  calls: ReadonlyArray<ToolCall> | undefined,
  { root, deadline }: Run
): Config | Fault => {
  if (calls === undefined) return error
  const layerIsToBlame =
    layer && deadline.metered(() => fails(() => readLayer(layer)) || !fails(() => compileConfig(file, undefined)))
  if (layerIsToBlame) return error

  const hinted = `${error.message} — fix ${file.name} in one Edit or Write whose result loads; every other call stays blocked until it does`
  const { kind, path = "", pre, post } = (calls.length === 1 && calls[0]!.fileChange) || {}
  if (kind !== "modify" || pre === undefined || post === undefined) return new Fault(hinted)
  // Tools disagree on whether a BOM is part of a file's text.
  if (relativise(root, path) !== file.name || withoutBom(pre) !== withoutBom(file.bytes.toString()))
    return new Fault(hinted)

  const repaired = compileInTime({ name: file.name, bytes: Buffer.from(post) }, layer, deadline)
  if (!(repaired instanceof Fault)) return repaired
  return new Fault(
    layer ? `${hinted} (this call's result does not load with layer ${layer.name}: ${repaired.message})` : hinted
  )
}
