// These run on a disk that folds case: a Mac's temporary folder, or the folder that CASELESS_FOLDER names.
import { existsSync, mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { describe, expect, it, onTestFinished } from "vitest"
import * as Rules from "../../src/Rules.js"
import { write } from "../support/project.js"
import { all, attempt, sh } from "./support.js"

const disk = process.env.CASELESS_FOLDER ?? (existsSync(tmpdir().toUpperCase()) ? tmpdir() : undefined)

describe.runIf(disk).each([{}, all])("on a disk that folds case (%j)", (settings) => {
  it.each([
    "echo x > LOCKED.txt",
    "mv locked.txt other; mv other LOCKED.txt",
    "mv vault other; mv other VAULT",
    "mkdir Absent; echo x > Absent/new"
  ])("%s is refused and undone", async (command) => {
    const root = mkdtempSync(`${disk}/pdks-`)
    onTestFinished(() => rmSync(root, { recursive: true }))
    const config = Rules.toConfig([Rules.readOnly(["locked.txt", "vault", "absent"])])
    write(root, { "polydeukes.config.json": config, "locked.txt": "old\n", "vault/key": "key\n" })
    expect((await attempt(root, command, settings))._tag).toBe("Blocked")
    expect(sh(root, "ls . vault; cat locked.txt vault/key")).toBe(
      ".:\nlocked.txt\npolydeukes.config.json\nvault\n\nvault:\nkey\nold\nkey\n"
    )
  })
})
