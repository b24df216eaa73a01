#!/usr/bin/env node
import { runBundle } from "./bundles.js"

runBundle("pdks-embedded")
