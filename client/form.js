import { createElement as h, useEffect, useState } from 'react'
import { SettingField } from './field.js'
import { t } from './locale.js'
import { renderAlert, renderButton, renderHint, renderSection, useAction } from './parts.js'
import { describeStillOpen, getVersion } from './state.js'

/** @import { Field, Save } from '../types/addon.js' */
/** @import { Change } from './state.js' */

/** @param {import('./actions.js').Shared & { focusRequest?: { key: string } }} props */
export function SettingsForm({ settings, showField, focusRequest }) {
  const { stored, draft, preview, version } = settings
  const action = useAction(draft)
  const [isOpen, setOpen] = useState(false)
  // An incomplete entry is not shown as an error until a save is attempted.
  const [tried, setTried] = useState(/** @type {{ draft: Change[], result?: Save }} */ ({ draft: [] }))

  const advanced = stored?.fields.filter(({ isBasic }) => !isBasic) ?? []
  const mustBeOpen = advanced.some(({ key, errors }) => {
    return errors.length > 0 || settings.getChange(key) || preview?.warnings.some(warning => warning.key === key)
  })
  useEffect(() => {
    if (mustBeOpen || advanced.some(({ key }) => key === focusRequest?.key)) setOpen(true)
  }, [mustBeOpen, focusRequest])
  useEffect(() => {
    const timer = setTimeout(() => focusRequest && document.getElementById(`fig-${focusRequest.key}`)?.focus())
    return () => clearTimeout(timer)
  }, [focusRequest])

  const stale = settings.error && renderAlert(t('stale', { cause: settings.error }))
  if (!stored) return renderSection('settings', stale || renderHint(t('loading')))

  // An error is shown until its own field changes.
  const errors = (tried.result?.errors ?? []).filter(({ key }) => {
    const change = settings.getChange(key)
    return change ? tried.draft.includes(change) : tried.draft === draft
  })

  async function save() {
    const result = await settings.save()
    if (result?.errors[0]) showField(result.errors[0].key)
    setTried({ draft, result })
  }

  /** @param {Event} event */
  function onSubmit(event) {
    event.preventDefault()
    if (draft.length > 0) void action.run(save)
  }

  /** @param {import('react').MouseEvent} event */
  function onToggle(event) {
    event.preventDefault()
    setOpen(mustBeOpen || !isOpen)
  }

  function getNotice() {
    if (action.isBusy) return t('saving')
    if (draft.length > 0) return t('unsaved')
    const { result } = tried
    if (!result || result.errors.length > 0 || getVersion(result.fields) !== version) return ''
    return `${t('saved')} ${describeStillOpen(result)}`
  }

  /** @param {Field} field */
  const renderField = field => h(SettingField, { key: field.key, field, settings, draftErrors: errors })
  const advancedSection = h(
    'details',
    { open: isOpen || mustBeOpen },
    h('summary', { onClick: onToggle }, t('advanced')),
    h('div', { className: 'columns' }, advanced.map(renderField)),
  )
  const saveProps = { className: 'primary', 'aria-disabled': draft.length === 0, 'aria-busy': action.isBusy }
  const buttons = h(
    'div',
    { className: 'row' },
    h('button', { type: 'submit', ...saveProps }, t('save')),
    renderButton(t('discard'), settings.discard, { isOff: draft.length === 0 }),
    renderButton(t('reset'), settings.reset, { isOff: !stored.fields.some(({ defaultRows }) => defaultRows) }),
  )
  const footer = h(
    'div',
    { className: 'field' },
    h('p', { role: 'status' }, getNotice()),
    errors.length > 0 && renderAlert(t('notSaved', { cause: t('notSaved.errors') })),
    action.error && renderAlert(action.error),
    renderHint(t('storedIn', { path: stored.path })),
  )
  const basic = stored.fields.filter(({ isBasic }) => isBasic).map(renderField)
  const fieldset = h(
    'fieldset',
    { className: 'stack', disabled: !settings.isEditable },
    basic,
    advancedSection,
    buttons,
    footer,
  )
  const readOnly = stored.readOnly && renderHint(t(`readOnly.${stored.readOnly}`))
  return renderSection('settings', stale, readOnly, h('form', { onSubmit }, fieldset))
}
