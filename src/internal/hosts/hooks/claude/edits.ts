// What Claude Code's editing tools make of a file.
import { type Fields, isArray, isObject, unlessThrown } from "../../../core/values.js"
import { optionalTextAt, textAt } from "../payload.js"

/** The tool sees a file with line feeds alone, and gives it back its own line ends. */
export const edited = (args: Fields): ((text: string) => string) => {
  const [old, fresh] = [textAt(args, "old_string"), textAt(args, "new_string")]
  return (text) => {
    if (old === "") return fresh
    const withLineEnds = (part: string): string => (text.includes("\r\n") ? part.replace(/\r?\n/g, "\r\n") : part)
    const sought = text.includes(old) ? old : withLineEnds(old)
    return args.replace_all === true
      ? text.replaceAll(sought, () => withLineEnds(fresh))
      : text.replace(sought, () => withLineEnds(fresh))
  }
}

export const notebookEdited = (args: Fields): ((text: string) => string) => {
  const [source, id, mode] = ["new_source", "cell_id", "edit_mode"].map((key) => optionalTextAt(args, key))
  return (text) => {
    const notebook = unlessThrown((): unknown => JSON.parse(text))
    if (!isObject(notebook) || !isArray(notebook.cells)) return text
    const cells = [...notebook.cells] as Array<Fields>
    const byId = cells.findIndex((cell) => cell?.id === id)
    const index = byId >= 0 ? byId : Number(/^cell-(\d+)$/.exec(id ?? "")?.[1] ?? -1)
    const cellType = args.cell_type ?? (mode === "insert" ? "code" : cells[index]?.cell_type)
    const cell = { cell_type: cellType, source, ...(cellType === "code" && { execution_count: null, outputs: [] }) }
    if (mode === "insert") cells.splice(index + 1, 0, cell)
    else if (index >= 0) cells.splice(index, 1, ...(mode === "delete" ? [] : [{ ...cells[index], ...cell }]))
    return JSON.stringify({ ...notebook, cells }, null, 1)
  }
}
