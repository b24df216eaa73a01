// A checkpoint leaves out large files and large ignored folders. If a command's text shows that it will delete some of
// them, they are saved after all, so that the deletion can be taken back.
import { posix } from "node:path"
import type { CovenantInput } from "../../../CovenantInput.js"
import { isDependencyFolder } from "../../core/disposable.js"
import { shareForDeletions } from "../../core/limits.js"
import { realPlace } from "../service/files.js"
import { bytePath, staysInside } from "../snapshot/paths.js"
import { fitsIn } from "../snapshot/zones.js"
import { writesOf } from "../steps/commands.js"
import type { Plan } from "../store/format.js"

const mostEntries = 50_000

/** The paths in the root, in bytes. There are none if they would take too much of the store. */
export const doomedBy = ({ root, maxStoreBytes }: Plan, input: CovenantInput): Array<string> => {
  const paths = writesOf(root, input)
    .filter(({ effect }) => effect === "delete")
    .map(({ path }) => bytePath(posix.relative(root, `${realPlace(posix.dirname(path))}/${posix.basename(path)}`)))
    .filter((path) => path !== "" && staysInside(path) && !path.split("/").some(isDependencyFolder))
  const onDisk = paths.map((path) => `${bytePath(root)}/${path}`)
  return fitsIn(onDisk, { entries: mostEntries, bytes: maxStoreBytes * shareForDeletions, maxFileBytes: Infinity })
    ? paths
    : []
}
