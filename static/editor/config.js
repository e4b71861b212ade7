// What the page says of the project and the person.

import { byId } from "./dom.js";

export const config = JSON.parse(byId("config").textContent);
