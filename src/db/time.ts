/** From 1970 to the year 9999. An offset can carry a four-digit year past that, and the database's client fails on it. */
export const isStorableTime = (time: Date): boolean => time.getTime() > 0 && time.getUTCFullYear() <= 9999;
