import { testSetups } from '../testbed/setups.js'

testSetups({ isBehind: false })
