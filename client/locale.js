// The page's language, which DSH selects.
import { useSyncExternalStore } from 'react'

/** @import { ClientContext } from '../types/client.js' */

export const ID = 'dsh-fakeip-guard'

/** @type {ClientContext['locale']} */
let locale
/** @type {(key: string, params?: Record<string, unknown>) => string} Translates one of the page's own messages. */
export let t

/** @param {ClientContext['locale']} service */
export function bindLocale(service) {
  locale = service
  t = locale.bind(ID)
}

/** @param {import('../native.js').Text} text one of the addon's messages */
export const localize = text => (t('language') === 'zh' ? text.zh : text.en)

export const useLanguage = () =>
  useSyncExternalStore(
    listener => locale.subscribe(listener),
    () => locale.getSnapshot(),
  )
