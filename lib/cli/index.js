#!/usr/bin/env node
import { existsSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs, parseEnv } from 'node:util'
import { getAddon } from '../addon.js'
import { getMessage } from '../log.js'
import { formatMessage, selectMessages } from '../messages.js'
import { replaceComputedValues } from '../settings/computed.js'
import { findProfile, getTerminalCommand, listBundlePatches, listUserPatches } from '../settings/locate.js'
import { findConflictingPlugins, Profile } from '../settings/profile.js'
import { createProxyFinder, findSocksVariable } from '../transport/proxy.js'
import { findRunningMismatch, listVersions, readLastDshVersion, VERSION } from '../versions.js'
import { allowHost, listHosts, revokeHost, runDoctor, setMode } from './commands.js'

/** @import { Setup } from '../../types/addon.js' */
/** @import { Messages } from '../messages.js' */
/** @import { Outcome, Report } from './commands.js' */
/** @typedef {ReturnType<Profile['read']>} Files */

const OPTIONS = /** @type {const} */ ({
  config: { type: 'string' },
  json: { type: 'boolean' },
  yes: { type: 'boolean' },
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean', short: 'v' },
})

/** @type {Map<string, [min: number, max: number]>} */
const OPERAND_COUNTS = new Map([
  ['doctor', [0, 1]],
  ['check', [1, 1]],
  ['mode', [0, 1]],
  ['list', [0, 0]],
  ['allow', [1, Infinity]],
  ['revoke', [1, Infinity]],
])

const location = findProfile()

/** @returns {Promise<Outcome>} */
async function main() {
  const { values, positionals } = parseArgs({ allowPositionals: true, options: OPTIONS })
  if (values.help) return { code: 0, text: selectMessages().help }
  if (values.version) return { code: 0, text: VERSION }
  const cause = await import('../../native.js').then(() => undefined, getMessage)
  if (cause) {
    const text = formatMessage(selectMessages().initError, { cause })
    return { code: 1, text: values.json ? JSON.stringify({ error: cause }) : text }
  }
  const outcome = await runCommand(positionals, values)
  return values.json && outcome.data ? { ...outcome, text: JSON.stringify(outcome.data, null, 2) } : outcome
}

/**
 * @param {string[]} positionals
 * @param {{ config?: string, yes?: boolean }} options
 * @returns {Promise<Outcome>}
 */
async function runCommand([command = '', ...operands], options) {
  const profile = openProfile(options.config)
  const files = profile?.read()
  const messages = selectMessages(files?.language)
  const [min, max] = OPERAND_COUNTS.get(command) ?? []
  if (min === undefined || max === undefined) return { code: 2, text: `${messages.noCommand}\n\n${messages.help}` }
  if (operands.length < min || operands.length > max) {
    return { code: 2, text: `${formatMessage(messages.wrongOperands, { command })}\n\n${messages.help}` }
  }
  if (command === 'doctor' || command === 'check') {
    return runDoctor(messages, createReport(messages, profile, options.config !== undefined), operands[0])
  }
  if (!profile) return { code: 2, text: messages.noProfile }
  if (command === 'list') return listHosts(messages, profile)
  // A signal handler runs between event loop turns, and no lock is held across a turn.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(130))
  const typed = operands.join(' ')
  if (command === 'mode') return setMode(messages, profile, typed)
  return command === 'allow' ? allowHost(messages, profile, typed, options.yes) : revokeHost(messages, profile, typed)
}

/** @param {string} [file] */
function openProfile(file) {
  if (file !== undefined && !existsSync(file)) throw new Error(`can't read ${file}: there is no such file`)
  if (file !== undefined) return new Profile({ editable: [file] })
  if (!location) return undefined
  const dshLock = join(location.dir, 'package.json.lock')
  // `dsh plugin exec` takes that lock before it starts this command, and holds it until the end.
  const lockTime = statSync(dshLock, { throwIfNoEntry: false })?.mtimeMs ?? Infinity
  const isHeldByParent = process.env.npm_command === 'exec' && lockTime < performance.timeOrigin
  const layers = { bundles: listBundlePatches(location), editable: listUserPatches(location) }
  return new Profile(layers, isHeldByParent ? undefined : dshLock)
}

/**
 * @param {Messages} messages
 * @param {Profile | undefined} profile
 * @param {boolean} isStrict an invalid config is then an error, and not a problem in the status
 * @returns {Report}
 */
function createReport(messages, profile, isStrict) {
  const files = profile?.read()
  const defaults = profile ? formatMessage(messages.defaultsAs, { path: profile.paths[0] ?? '' }) : messages.defaults
  const notes = new Set([formatMessage(messages.settings, { origin: files?.path ?? defaults })])
  const config = replaceComputedValues(files?.config, () => void notes.add(messages.computedSkipped))
  if (isStrict && !files?.isValid) throw new Error(files?.errors[0]?.text[messages.language])
  const guard = new (getAddon().Guard)(isStrict ? config : undefined)
  guard.adopt(config, files?.errors ?? [])
  const env = { ...readHomeVariables(), ...process.env }
  guard.setProxyFinder(createProxyFinder(env))
  const setup = {
    provider: getProviderSetup(files),
    conflictingPlugins: findConflictingPlugins(files?.names ?? []),
    socksVariable: findSocksVariable(env),
    versionMismatch: location && findRunningMismatch(location),
  }
  const versions = listVersions(location && readLastDshVersion(location))
  return { guard, setup, versions, notes: [...notes], command: getTerminalCommand(location) }
}

/**
 * @param {Files} [files]
 * @returns {Setup['provider']}
 */
function getProviderSetup(files) {
  const id = files?.provider ?? 'http'
  if (!/^http(-fakeip)?$/.test(id)) return { kind: 'Other', id }
  if (files?.isDisabled) return { kind: 'NotMounted' }
  return { kind: location ? 'Guarded' : 'NoProfile' }
}

/** DSH also reads the proxy variables from `.env` in its home. */
function readHomeVariables() {
  const file = location && join(location.home, '.env')
  return file && existsSync(file) ? parseEnv(readFileSync(file, 'utf8')) : {}
}

const { code, text } = await main().catch(error => ({ code: 2, text: getMessage(error) }))
if (code === 2) console.error(`dsh-fakeip-guard: ${text}`)
else console.log(text)
process.exitCode = code
