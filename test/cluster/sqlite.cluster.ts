import { SqliteClient } from "@effect/sql-sqlite-node"
import { Effect } from "effect"
import { join } from "node:path"
import { project } from "../support/project.js"
import { processSuite } from "./processSuite.js"
import { sqlLogSuite } from "./sqlLogSuite.js"

const newFile = () => join(project(), "log.db")

sqlLogSuite(() => SqliteClient.layer({ filename: newFile() }))
processSuite(Effect.sync(newFile))
