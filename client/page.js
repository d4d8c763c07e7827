// The Plugins page. DSH loads a plugin's browser half as one file, so `npm run generate` builds client.js from this.
import { createElement as h, useState } from 'react'
import { CheckPanel } from './check.js'
import { SettingsForm } from './form.js'
import { bindLocale, ID, useLanguage } from './locale.js'
import { useConfirm } from './parts.js'
import { RecentPanel } from './recent.js'
import { useSettings } from './state.js'
import { Badge, StatusPanel } from './status.js'
import { STYLE } from './style.js'
import { en, zh } from './messages.js'

/**
 * DSH keeps the scroll position of its list of plugins, which would hide the status.
 * @param {HTMLElement | null} page
 */
function scrollToTop(page) {
  for (let box = page; box; box = box.parentElement) box.scrollTop = 0
}

function Page() {
  useLanguage()
  const [dialog, confirm] = useConfirm()
  const [focusRequest, setFocusRequest] = useState(/** @type {{ key: string } | undefined} */ (undefined))
  const shared = {
    settings: useSettings(confirm),
    confirm,
    showField: (/** @type {string} */ key) => setFocusRequest({ key }),
  }
  return h(
    'div',
    { className: 'fig', ref: scrollToTop },
    h('style', null, STYLE),
    h(StatusPanel, shared),
    h(CheckPanel, shared),
    h(RecentPanel, shared),
    h(SettingsForm, { ...shared, focusRequest }),
    dialog,
  )
}

export const inject = ['slots', 'locale']

/** @param {import('../types/client.js').ClientContext} ctx */
export function apply(ctx) {
  ctx.effect(() => ctx.locale.register(ID, { en, zh }))
  bindLocale(ctx.locale)
  ctx.slots.inject('plugins.bundle.config', () => ctx.slots.register({ name: 'plugins.bundle.config', key: ID }, Page))
  ctx.slots.inject('plugins.detail.badge', () => ctx.slots.register({ name: 'plugins.detail.badge', id: ID }, Badge))
}
