import { createElement as h } from 'react'
import { Hosts } from './hosts.js'
import { localize, t } from './locale.js'
import { renderAlert, renderButton, renderHint } from './parts.js'

/** @import { ReactNode } from 'react' */
/** @import { Field, Diagnostic } from '../types/addon.js' */
/** @import { Change, Settings } from './state.js' */

/**
 * @typedef {object} Control the input of each kind of field
 * @property {Field} field
 * @property {Settings} settings
 * @property {Change | undefined} change
 * @property {string[]} rows
 * @property {(to: string[]) => void} set
 * @property {{ id: string }} described
 * @property {ReactNode} mark
 */

/**
 * One setting, rendered from the addon's description of it.
 * @param {{ field: Field, settings: Settings, draftErrors: Diagnostic[] }} props
 */
export function SettingField({ field, settings, draftErrors }) {
  const { key, kind } = field
  const id = `fig-${key}`
  const change = settings.getChange(key)
  const stored = getStoredRows(field, settings)
  const rows = change?.to ?? stored
  /** @param {string[]} to */
  const set = to => settings.change({ key, from: change?.from ?? stored, to })

  /** @param {Diagnostic} error */
  function isStillPresent({ entry }) {
    if (!change) return true
    return kind === 'hosts' ? !change.from.includes(entry ?? '') : rows.includes(entry ?? '')
  }
  const errors = [...field.errors.filter(isStillPresent), ...draftErrors.filter(error => error.key === key)]
  const warnings = settings.preview?.warnings.filter(warning => warning.key === key) ?? []
  const notes = h(
    'div',
    { id: `${id}-notes`, className: 'field' },
    renderHint(localize(field.hint)),
    errors.map(({ text }, index) => renderAlert(localize(text), index)),
    warnings.map(({ text }) => h('p', { className: 'dot warn', key: text.en }, localize(text))),
  )

  const described = { id, 'aria-invalid': errors.length > 0, 'aria-describedby': `${id}-notes` }
  const mark = change && h('span', { className: 'mark', 'aria-hidden': true }, t('changed'))
  const control = { field, settings, change, rows, set, described, mark }
  const className = change ? 'field changed' : 'field'
  if (field.isComputed && kind !== 'unknown' && !change)
    return h('div', { className }, ...renderComputed(control), notes)
  if (kind === 'mode') return h('fieldset', { className, tabIndex: -1, ...described }, ...renderChoices(control), notes)
  if (kind === 'switch') return h('div', { className }, renderCheckbox(control), notes)
  if (kind === 'unknown') return h('div', { className }, renderUnknownKey(control), notes)
  const label = h('div', null, h('label', { htmlFor: id, className: 'name' }, localize(field.label)), mark)
  return h('div', { className }, label, renderTextBox(control), notes)
}

/**
 * A default may follow from another field's draft.
 * @param {Field} field
 * @param {Settings} settings
 */
function getStoredRows({ key, kind, rows }, { draft, preview, getChange }) {
  if (kind !== 'resolvers' || draft.length === 0 || getChange(key)) return rows
  return preview?.fields.find(other => other.key === key)?.rows ?? rows
}

/** @param {Control} control */
function renderChoices({ field, rows, set, described, mark }) {
  const radios = field.choices.map(({ value, text }) => {
    const radio = h('input', {
      type: 'radio',
      name: described.id,
      checked: rows[0] === value,
      onChange: () => set([value]),
    })
    return h(
      'label',
      { className: 'choice', key: value },
      radio,
      value,
      h('span', { className: 'hint' }, localize(text)),
    )
  })
  return [h('legend', null, localize(field.label), mark), radios]
}

/** @param {Control} control */
function renderCheckbox({ field, rows, set, described, mark }) {
  const box = h('input', {
    type: 'checkbox',
    checked: rows[0] === 'true',
    onChange: event => set([String(event.target.checked)]),
    ...described,
  })
  return h('div', { className: 'row' }, h('label', { className: 'choice name' }, box, localize(field.label)), mark)
}

/** @param {Control} control */
function renderComputed({ field, rows }) {
  return [h('p', { className: 'name' }, localize(field.label)), h('code', null, rows[0]), renderHint(t('computed'))]
}

/** @param {Control} control */
function renderUnknownKey({ field, change, set, described }) {
  const verb = change ? 'keep' : 'remove'
  const mark = change && h('span', { className: 'mark' }, t('toRemove'))
  const props = { id: described.id, className: 'small', 'aria-label': t(`${verb}.entry`, { entry: field.key }) }
  return h(
    'div',
    { className: 'row' },
    h('code', { className: 'grow' }, `${field.key}: ${field.rows[0]}`, mark),
    renderButton(t(verb), () => set(change ? change.from : []), props),
  )
}

/** @param {Control} control */
function renderTextBox({ field, settings, rows, set, described }) {
  if (field.kind === 'hosts') return h(Hosts, { field, settings, described })
  /** @param {{ target: { value: string } }} event */
  const onChange = ({ target }) => set(target.value ? target.value.split('\n') : [])
  const props = { value: rows.join('\n'), spellCheck: false, onChange, ...described }
  if (field.kind === 'limit') return h('input', { type: 'text', inputMode: 'numeric', ...props })
  return h('textarea', { rows: 4, ...props })
}
