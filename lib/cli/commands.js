// The commands of the terminal and of /fakeip. Code 0 is success, 1 refused or unhealthy, and 2 bad usage.
import { getAddon } from '../addon.js'
import { formatMessage } from '../messages.js'

/** @import { Diagnostic, Explanation, Field, Guard, Setup, Status } from '../../types/addon.js' */
/** @import { Messages } from '../messages.js' */
/** @typedef {{ code: number, text: string, data?: object }} Outcome */
/** @typedef {Pick<import('../settings/profile.js').Profile, 'preview' | 'save'>} Settings */

/**
 * @typedef {object} Report
 * @property {Guard} guard
 * @property {Setup} setup
 * @property {string} command what the user types before `allow`
 * @property {ReturnType<typeof import('../versions.js').listVersions>} versions
 * @property {string[]} [notes] about the origin of the settings
 */

const ALLOW_HOSTS = 'allowHosts'

/**
 * @param {Guard} guard
 * @param {string} typed
 */
export async function checkUrl(guard, typed) {
  const error = getAddon().findUrlError(typed)
  return error ? { error } : guard.explain(typed)
}

/**
 * @param {Messages} messages
 * @param {Report} report
 * @param {string} [url]
 * @returns {Promise<Outcome>}
 */
export async function runDoctor(messages, { guard, setup, command, versions, notes = [] }, url) {
  const check = url === undefined ? null : await checkUrl(guard, url)
  if (check && 'error' in check) return { code: 2, text: check.error[messages.language] }
  // After the check, which may reveal a proxy that fakes only some names.
  const status = await guard.status(setup)
  const checkLines = check ? formatCheck(messages, check, command) : []
  const statusLines = formatStatus(messages, status, command)
  // The chat shows only the first line. A verdict is misleading there unless this code guards web_fetch.
  const isVerdictValid = ['Guarded', 'NoProfile'].includes(setup.provider.kind) && !setup.versionMismatch
  const lines = [
    ...(isVerdictValid ? [...checkLines, ...statusLines] : [...statusLines, ...checkLines]),
    ...notes,
    ...formatResolvers(messages, status),
    formatMessage(messages.versions, { ...versions, dsh: versions.dsh ?? messages.unknownVersion }),
  ]
  const isGood = check && !setup.versionMismatch ? check.decision.outcome === 'allowed' : status.level !== 'error'
  return { code: isGood ? 0 : 1, text: lines.join('\n'), data: { versions, config: guard.settings(), status, check } }
}

/**
 * @param {Messages} messages
 * @param {Status} status
 * @param {string} command
 */
function formatStatus(messages, { summary, notes, problems, question }, command) {
  const { language } = messages
  return [
    summary[language],
    ...notes.map(note => `  ${note[language]}`),
    ...problems.map(({ text }) => `  ! ${text[language]}`),
    ...(question ? formatModeQuestion(messages, command).map(line => `  ${line}`) : []),
  ]
}

/**
 * @param {Messages} messages
 * @param {string} command
 */
function formatModeQuestion({ language }, command) {
  const { text, answers } = getAddon().getModeQuestion()
  return [text[language], ...answers.map(({ label, edit }) => `  ${label[language]}: ${command} mode ${edit.to[0]}`)]
}

/**
 * @param {Messages} messages
 * @param {Status} status
 */
function formatResolvers(messages, { resolvers }) {
  if (resolvers.every(({ up }) => up === null)) return []
  const lines = resolvers.map(({ url, tier, text }) => {
    return `  ${url}${tier === 'fallback' ? messages.fallback : ''}: ${text[messages.language]}`
  })
  return [messages.resolvers, ...lines]
}

/**
 * @param {Messages} messages
 * @param {Explanation} check
 * @param {string} command
 */
function formatCheck(messages, { steps, decision, other }, command) {
  const decisions = other ? [decision, other] : [decision]
  const entries = decisions.flatMap(({ allowEntry }) => (allowEntry ? `"${allowEntry}"` : []))
  return [
    ...decisions.map(
      ({ outcome, label, text, ms }) => `${messages[outcome]} ${label}: ${text[messages.language]} (${ms} ms)`,
    ),
    ...steps.map(({ text, ms }) => `  ${text[messages.language]} (${ms} ms)`),
    ...(entries.length > 0
      ? [`  ${formatMessage(messages.toAllow, { command: `${command} allow ${entries.join(' ')}` })}`]
      : []),
  ]
}

/**
 * @param {Messages} messages
 * @param {Settings} settings
 * @returns {Outcome}
 */
export function listHosts(messages, settings) {
  const { fields, path } = settings.preview([])
  const allowHosts = getField(fields, ALLOW_HOSTS).rows
  const lines = [formatMessage(messages.listed, { path }), ...allowHosts.map(host => `  ${host}`)]
  return { code: 0, text: allowHosts.length > 0 ? lines.join('\n') : messages.noneListed, data: { path, allowHosts } }
}

/**
 * @param {Messages} messages
 * @param {Settings} settings
 * @param {string} typed
 * @param {boolean} [isConfirmed]
 * @returns {Promise<Outcome>}
 */
export async function allowHost(messages, settings, typed, isConfirmed) {
  const edits = [{ key: ALLOW_HOSTS, from: [], to: [typed] }]
  const confirmed = isConfirmed ? settings.preview(edits).confirmations.map(({ en }) => en) : []
  const { errors, confirmations, added, isChanged, path } = await settings.save(edits, confirmed)
  if (errors.length > 0) return reportErrors(messages, errors)
  if (confirmations.length > 0) {
    const warnings = confirmations.map(text => text[messages.language]).join(' ')
    return { code: 2, text: formatMessage(messages.confirmWithYes, { warnings }) }
  }
  if (added.length === 0) return { code: 2, text: messages.noHost }
  const template = isChanged ? messages.nowAllowed : messages.alreadyAllowed
  return { code: 0, text: formatMessage(template, { entries: added, path }) }
}

/**
 * @param {Messages} messages
 * @param {Settings} settings
 * @param {string} typed
 * @returns {Promise<Outcome>}
 */
export async function revokeHost(messages, settings, typed) {
  const before = getField(settings.preview([]).fields, ALLOW_HOSTS).rows
  const result = await settings.save([{ key: ALLOW_HOSTS, from: [typed], to: [] }])
  const { errors, fields, stillOpen, otherPorts, isChanged, path } = result
  if (errors.length > 0) return reportErrors(messages, errors)
  const after = new Set(getField(fields, ALLOW_HOSTS).rows)
  const revoked = formatMessage(messages.revoked, { entries: before.filter(entry => !after.has(entry)), path })
  const lines = isChanged ? [revoked] : [messages.noEntry, listHosts(messages, settings).text]
  if (stillOpen.length > 0) lines.push(formatMessage(messages.stillOpen, { entries: stillOpen }))
  if (isChanged && otherPorts.length > 0) lines.push(formatMessage(messages.otherPorts, { entries: otherPorts }))
  return { code: isChanged && stillOpen.length === 0 ? 0 : 1, text: lines.join('\n') }
}

/**
 * @param {Messages} messages
 * @param {Settings} settings
 * @param {string} typed if it is empty, the mode and the choices are shown
 * @returns {Promise<Outcome>}
 */
export async function setMode(messages, settings, typed) {
  const { language } = messages
  const { rows, choices } = getField(settings.preview([]).fields, 'mode')
  if (!typed) {
    const lines = choices.map(({ value, text }) => `  ${value}: ${text[language]}`)
    return { code: 0, text: [formatMessage(messages.currentMode, { mode: rows }), ...lines].join('\n') }
  }
  const { errors, conflicts, fields, warnings, path } = await settings.save([{ key: 'mode', from: rows, to: [typed] }])
  if (errors.length > 0) return reportErrors(messages, errors)
  const saved = formatMessage(messages.modeSaved, { mode: getField(fields, 'mode').rows, path })
  const lines = warnings.filter(({ key }) => key === 'mode').map(({ text }) => text[language])
  return { code: conflicts.length > 0 ? 1 : 0, text: [saved, ...lines].join('\n') }
}

/**
 * @param {Messages} messages
 * @param {Diagnostic[]} errors
 */
const reportErrors = ({ language }, errors) => ({ code: 2, text: errors.map(({ text }) => text[language]).join('\n') })

/** @type {(fields: Field[], key: string) => Field} */
const getField = (fields, key) => /** @type {Field} */ (fields.find(field => field.key === key))
