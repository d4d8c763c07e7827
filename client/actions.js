import { createElement as h, Fragment, useEffect, useRef, useState } from 'react'
import { localize, t } from './locale.js'
import { renderAlert, renderButton, useAction } from './parts.js'
import { callRoute, refreshAll } from './server.js'
import { describeStillOpen, getVersion } from './state.js'

/** @import { Action, Edit } from '../types/addon.js' */

/**
 * @typedef {object} Shared the props of every panel
 * @property {import('./state.js').Settings} settings
 * @property {import('./parts.js').Confirm} confirm
 * @property {(key: string) => void} showField
 */

/**
 * The buttons of suggested actions. They save at once, and leave the form's draft unchanged.
 * @param {Shared & { actions: Action[] }} props
 */
export function Actions({ actions, settings, confirm, showField }) {
  const { run, error, isBusy } = useAction(settings.version)
  const [notice, setNotice] = useState({ text: '', version: '' })
  const noticeElement = useRef(/** @type {HTMLElement | null} */ (null))
  // The focused button may have been removed.
  useEffect(() => {
    if (document.activeElement === document.body) noticeElement.current?.focus({ preventScroll: true })
  }, [notice, actions.length])

  /** @param {Action} action */
  async function apply(action) {
    if (action.kind === 'ShowField') return showField(action.key)
    if (action.kind === 'Save') {
      const isConfirmed = !action.confirmation || (await confirm(localize(action.confirmation), localize(action.label)))
      return isConfirmed && save(action.edit)
    }
    await callRoute(action.kind === 'SelectHttp' ? 'select-http' : 'check-again')
    await refreshAll()
  }

  /** @param {Edit} edit */
  async function save(edit) {
    const result = await settings.store([edit])
    if (result?.errors[0]) throw new Error(localize(result.errors[0].text))
    if (!result || edit.to.length > 0) return
    const removed = t('removed', { entries: edit.from.join(', ') })
    setNotice({ text: `${removed} ${describeStillOpen(result)}`, version: getVersion(result.fields) })
  }

  // The key is the index, so that Allow becomes Remove without losing the focus.
  const buttons = actions.map((action, key) => {
    const isOff = action.kind === 'Save' && !settings.isEditable
    const props = { key, className: 'small', isOff, 'aria-busy': isBusy }
    return renderButton(localize(action.label), () => run(() => apply(action)), props)
  })
  const isNoticeCurrent = notice.text && notice.version === settings.version
  const noticeProps = { role: 'status', className: 'whole', tabIndex: -1, ref: noticeElement }
  return h(Fragment, null, buttons, isNoticeCurrent && h('p', noticeProps, notice.text), error && renderAlert(error))
}
