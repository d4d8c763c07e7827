import { createElement as h, useEffect, useState } from 'react'
import { DecisionRow } from './decision.js'
import { localize, t } from './locale.js'
import { renderAlert, renderHint, renderSection } from './parts.js'
import { callRoute, getMessage, server } from './server.js'

/** @import { Text, TimedStep } from '../native.js' */
/** @import { Explanation } from '../types/addon.js' */
/** @typedef {{ url: string }} Asked */
/** @typedef {{ asked?: Asked, error?: Text, failure?: string } & Partial<Explanation>} Answer */

/** @param {import('./actions.js').Shared} shared */
export function CheckPanel(shared) {
  const [url, setUrl] = useState('')
  const [asked, setAsked] = useState(/** @type {Asked | undefined} */ (undefined))
  const { error, failure, steps, decision, other, asked: answered } = useCheckResult(asked, shared.settings.version)

  function renderResult() {
    if (!asked || asked.url !== url) return renderHint(t('check.hint'))
    if (answered !== asked) return renderHint(t('checking'))
    if (!steps || !decision) return renderAlert(t('notChecked', { cause: error ? localize(error) : failure }))
    const verdicts = [decision, other].map((row, key) => row && h(DecisionRow, { key, decision: row, ...shared }))
    return h('ol', { className: 'card list' }, verdicts, steps.map(renderStep))
  }

  /** @param {Event} event */
  function onSubmit(event) {
    event.preventDefault()
    setAsked({ url })
  }

  const box = h('input', {
    type: 'text',
    className: 'grow',
    value: url,
    required: true,
    spellCheck: false,
    placeholder: 'https://example.com/',
    'aria-labelledby': 'fig-check-title',
    onChange: event => setUrl(event.target.value),
  })
  const form = h('form', { className: 'row', onSubmit }, box, h('button', { type: 'submit' }, t('check.run')))
  return renderSection('check', form, h('div', { 'aria-live': 'polite' }, renderResult()))
}

/**
 * Checks again when the settings or the network change, so that the result stays current.
 * @param {Asked | undefined} asked
 * @param {string} settingsVersion
 */
function useCheckResult(asked, settingsVersion) {
  const [answer, setAnswer] = useState(/** @type {Answer} */ ({}))
  const { value: status, error } = server.status.use()
  const network = JSON.stringify(status && 'notes' in status ? [status.notes, status.problems, error] : error)
  useEffect(() => {
    // A slow check never replaces a newer one.
    let isLatest = true
    async function check() {
      const result = await callRoute('check', asked).catch(cause => ({ failure: getMessage(cause) }))
      if (isLatest) setAnswer({ asked, ...result })
    }
    if (asked) void check()
    return () => {
      isLatest = false
    }
  }, [asked, settingsVersion, network])
  return answer
}

/**
 * @param {TimedStep} step
 * @param {number} key
 */
function renderStep({ text, ms }, key) {
  const time = ms > 0 && h('span', { className: 'hint' }, t('ms', { ms }))
  return h('li', { className: 'row', key }, h('span', { className: 'grow dot' }, localize(text)), time)
}
