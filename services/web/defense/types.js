// What the server sends. See docs/reference/games/defense.md.

/**
 * @typedef {{x: number, y: number}} Point In cells from the top left.
 * @typedef {[number, number]} Cell
 * @typedef {{cost: number, damage: number, range: number, cooldownMs: number}} Level
 * @typedef {{type: number, name: string, starter: boolean, levels: Level[]}} TowerType
 * @typedef {Point & {towerId: number, type: number, level: number, refund: number}} Tower
 * @typedef {{map: string, defenseKind: Layout['kind']}} FieldMap A row of `listMaps`.
 *
 * @typedef {object} Layout
 * @property {'road' | 'open'} kind
 * @property {number} width
 * @property {number} height
 * @property {Cell} start
 * @property {Cell} goal
 * @property {string[]} rows
 *
 * @typedef {object} Run
 * @property {'waiting' | 'preparing' | 'fighting' | 'cleared' | 'won' | 'lost'} state
 * @property {number} startedAt
 * @property {number} stage
 * @property {number} [nextStage]
 * @property {number} waveStartsAt
 * @property {number} gold
 * @property {number} baseHp
 * @property {number} score
 * @property {number} freeTowers
 * @property {Tower[]} towers
 * @property {TowerType[]} towerTypes
 * @property {string} map
 * @property {Layout} layout
 *
 * @typedef {{id: number, name: string, hp: number, moveSpeed: number}} Monster
 * @typedef {Monster & {count: number}} Group
 * @typedef {{at: number, spawnId: number, monster: Monster}} Spawn
 * @typedef {{at: number, spawnId: number, towerId: number, hp: number}} Shot
 *
 * @typedef {object} Wave
 * @property {number} stage
 * @property {number} number
 * @property {number} total
 * @property {Group[]} monsters
 * @property {Group[]} nextMonsters
 * @property {number} serverTime
 * @property {number} startsAt
 * @property {number} endsAt
 * @property {'cleared' | 'lost'} outcome
 * @property {number} baseHpAtEnd
 * @property {Cell[]} route
 * @property {Cell[]} [nextRoute]
 * @property {Spawn[]} spawns
 * @property {Shot[]} shots
 * @property {{at: number, spawnId: number, gold: number, score: number}[]} kills
 * @property {{at: number, spawnId: number, damage: number}[]} leaks
 * @property {number[]} claimed
 *
 * @typedef {Pick<Run, 'layout' | 'towerTypes' | 'towers' | 'baseHp' | 'score'>} Field
 *
 * @typedef {object} View What is on the screen: the player's game, or a replay.
 * @property {(Field & {gold?: number}) | null} run
 * @property {Wave | null} wave
 * @property {number} now
 * @property {Run['state'] | 'idle' | 'watching'} phase
 * @property {boolean} [isOver] A replay has reached its end.
 */
export {};
