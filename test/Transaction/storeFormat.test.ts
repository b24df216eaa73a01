import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { expect, it } from "vitest"
import { bytePath } from "../../src/internal/workspace/transaction/disk.js"
import { reopen } from "../../src/internal/workspace/transaction/journal.js"
import { bringBack } from "../../src/internal/workspace/transaction/kept.js"
import { undo } from "../../src/internal/workspace/transaction/undo.js"
import { project } from "../support/project.js"
import { read } from "./support.js"

it("undoes and brings back from a store of version 1", async () => {
  const [root, home] = [project({ "vault/key": "pending\n" }), project()]
  cpSync("test/fixtures/transaction-store-1", home, { recursive: true })
  const [id] = readdirSync(`${home}/kept`)
  for (const file of [`${home}/level-0/pending.json`, `${home}/kept/${id}/kept.json`]) {
    const relocated = readFileSync(file, "utf8").replace(/("folder": ?")\/ROOT/g, `$1${bytePath(root)}`)
    writeFileSync(file, relocated.replaceAll("/ROOT", root))
  }
  const pending = (await reopen(home, `${home}/level-0`))!
  const { isComplete } = await undo(pending, undefined).finally(pending.close)
  expect([isComplete, read(root, "vault/key")]).toEqual([true, "secret\n"])
  await bringBack({ ...pending.plan, home }, id!, true)
  expect(read(root, "vault/key")).toBe("kept\n")
})

it.each(["", "a", undefined])("refuses a journal whose id is %j, which other processes would match", async (id) => {
  const home = project()
  cpSync("test/fixtures/transaction-store-1", home, { recursive: true })
  const file = `${home}/level-0/pending.json`
  const journal = JSON.parse(readFileSync(file, "utf8"))
  writeFileSync(file, JSON.stringify({ ...journal, plan: { ...journal.plan, id } }))
  await expect(reopen(home, `${home}/level-0`)).rejects.toThrow(`the id in ${file} is damaged`)
})
